import os

from hypothesis import settings

# A game installed on this machine must not change what the tests read.
os.environ["FLYBRIDGE_KSP"] = ""

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
