"""The parts of a vessel, as SpaceCenter serves them."""
