"""The bodies, their air and ground, and motion on rails among them."""
