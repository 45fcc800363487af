"""Reading flight logs. docs/logs.md has the format."""

from flybridge.lab.log.reader import FlightRecord, VesselTrack, read_log

__all__ = ["FlightRecord", "VesselTrack", "read_log"]
