"""The members that follow a job which some plugin has started."""

from __future__ import annotations

from flybridge.core import waits
from flybridge.core.errors import InvalidOperationError
from flybridge.core.jobs import KEEP_FINISHED, JobState
from flybridge.rpc.declare import Float32, Int64, Waiting
from flybridge.runtime.runtime import Runtime


class JobMembers:
    _runtime: Runtime

    def get_job_state(self, id: Int64) -> str:
        """One of pending, running, done, failed, cancelled. An unknown job has failed."""
        job = self._runtime.jobs.find(id)
        return str(job.state if job else JobState.FAILED)

    def get_job_progress(self, id: Int64) -> float:
        """From 0 to 1, as the job last reported."""
        job = self._runtime.jobs.find(id)
        return job.progress.fraction if job else 0.0

    def get_job_result(self, id: Int64) -> list[float]:
        """The numbers that a finished job returned."""
        job = self._runtime.jobs.find(id)
        if job is None:
            raise InvalidOperationError(
                f"no job with id {id}; a finished one is kept for {KEEP_FINISHED:.0f} s"
            )
        if job.outcome is None:
            raise InvalidOperationError(f"job {id} is still {job.state.capitalize()}")
        if job.outcome is JobState.FAILED:
            raise InvalidOperationError(f"job {id} failed: {job.error}")
        return list(job.result)

    def get_job_error(self, id: Int64) -> str:
        """Why the job failed, or nothing."""
        job = self._runtime.jobs.find(id)
        return job.error if job and job.outcome else ""

    def await_job(self, id: Int64, timeout_seconds: Float32 = 60.0) -> Waiting[list[float]]:
        """Waits for the job while the physics goes on, then gives its result."""
        job = self._runtime.jobs.find(id)
        yield from waits.until(
            self._runtime.clock,
            lambda: job is None or job.outcome is not None,
            timeout_seconds,
            f"job {id}",
        )
        return self.get_job_result(id)

    def cancel_job(self, id: Int64) -> None:
        """Asks the job to stop. It does so when it next looks."""
        if job := self._runtime.jobs.find(id):
            job.progress.cancelled = True
