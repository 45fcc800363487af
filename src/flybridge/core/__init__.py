"""What every layer needs: time, leases, rings, layouts, errors and compiled records."""
