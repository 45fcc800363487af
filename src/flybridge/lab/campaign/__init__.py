"""Many dispersed flights of one mission or script, on Dask."""
