"""Carrying out a request in this process, which Ray then takes over: its environment, its signals and its output."""

from pathlib import Path

from study.cluster.connect import Cluster
from study.memory import collector_paused
from study.planning.identity import check_continues
from study.planning.plan import Plan, make_plan
from study.planning.request import Request
from study.record.state import StudyState
from study.record.store import Store
from study.stopping import StudyError
from study.terminal.output import say
from study.terminal.plan import show_plan


def run_request(request: Request) -> Path:
    """Plans the study, shows the plan, and carries it out. Returns its folder."""
    with collector_paused():
        cluster = Cluster(request.address)
        plan = make_plan(request, cluster)
    store = Store(plan.folder)
    if request.dry_run:
        show_plan(plan, StudyState(plan.protocol, store))
        return plan.folder

    with store.watching_space(), store.locked():
        check_continues(plan.protocol, plan.folder)  # again, now that nothing else can change the folder
        state = StudyState(plan.protocol, store)
        show_plan(plan, state)
        _carry_out(plan, state, cluster)
    return plan.folder


def _carry_out(plan: Plan, state: StudyState, cluster: Cluster) -> None:
    """Runs what is missing of the study, exports its models, and reports."""
    with collector_paused():  # imported here so that the plan does not wait for Tune and the report
        from analysis.gathering.gather import gather
        from analysis.render.brief import describe_briefly
        from analysis.render.page import write_report
        from study.execution.run import run_study
        from study.record.export import export_models
        from study.terminal.forecast import Forecast
        from study.terminal.progress import showing
        from study.terminal.watcher import Watcher

    store = state.store
    log = store.folder / "ray.log"
    state.begin(plan.manifest(has_fits_to_run=state.fits_left() > 0), plan.data)
    with store.watching_folder():
        watcher = Watcher(state, Forecast(state, plan.cost, plan.workers.count))
        with showing(watcher, log):
            run_study(plan, state, cluster, watcher)
        missing = state.fits_left()
        try:
            if not missing:
                state.finish()
                export_models(state, plan.data)
        finally:  # neither may cost the other
            evidence = gather([plan.folder])
            say("", *describe_briefly(evidence, write_report(evidence, plan.folder)))
    if missing:
        raise StudyError(
            f"{missing} fits are missing because workers kept being lost, as {log} tells. "
            "The same command takes them up again; if memory ran short, add workers.count=1."
        )
    if evidence.studies[0].scores.empty:
        raise StudyError("every fit failed, as the report tells; mend the cause, and use a new --out")
