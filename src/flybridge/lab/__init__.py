"""Running flights and keeping what they leave: logs, verdicts, reports."""
