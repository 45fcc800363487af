"""Control: leases on actuators, atomic command frames, and the attitude loop."""
