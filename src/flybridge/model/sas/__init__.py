"""The pointing law behind SAS and the AutoPilot. docs/sas.md explains it."""
