"""Tune each loss or system, train its winner under fresh seeds, and measure it on the test split."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.verdicts.tolerance import add_tolerance_option
from study.memory import collector_paused
from study.stopping import StudyError, interrupt_on_signals, interrupted_status
from study.terminal.output import complain, say
from trainables.errors import InputError

if TYPE_CHECKING:
    from study.cluster.connect import Cluster
    from study.planning.plan import Plan
    from study.record.state import StudyState

EPILOG = """\
presets:
  copa     the full search on BERT-base, for GPUs
  best     the recipe that did best on the dev split, on RoBERTa-large
  ingredients
           six recipes on RoBERTa-base, cross-validated on the dev split
  language-model
           SmolLM2-135M by likelihood: untrained, and under two losses
  chaosnli three losses against the votes of 100 people, on DeBERTa-v3-base
  paper    the published settings, no search, 10 seeds per loss
  quick    MiniLM on COPA, for a laptop
  xi       five margins and cross-entropy, cross-validated on the dev split
  mnli1, mnli2, joci1, joci2, joci
           the paper's other tasks at its settings, on BERT-base
  sample   a MiniLM ranker on the package's model-written items; needs no data set

keys include recipe.backbone, recipe.epochs, losses, systems, search.trials,
search.folds, search.minutes and final.seeds; docs/configuration.md has them all.

The same command continues a study that was stopped."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m study.search", description=__doc__, epilog=EPILOG, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--config", metavar="PRESET|FILE", help="default: copa with GPUs, else quick, else sample")
    add("--data", metavar="NAME|FILE", help="a data set, your own file (docs/own-data.md), or the Hub's OWNER/NAME")
    tests = "may be repeated, and the first is the primary one; default: the data's own, or a fifth of a file"
    add("--test", metavar="NAME|FILE", action="append", default=[], help=tests)
    data_dir = os.environ.get("PLAUSIBILITY_DATA") or None
    add("--data-dir", metavar="DIR", type=_folder, default=data_dir, help="where data sets lie; or PLAUSIBILITY_DATA")
    add("--out", metavar="DIR", type=_folder, help="the study's folder; default: runs/NAME")
    add("--address", metavar="RAY", help="a running Ray cluster to join")
    add("--dry-run", action="store_true", help="fetch the data and the model, show the plan, and stop")
    add_tolerance_option(parser)
    add("overrides", metavar="KEY=VALUE", nargs="*", help="such as search.trials=8")
    return parser.parse_intermixed_args()


def _folder(name: str) -> Path:
    return Path(name).expanduser()


def search(args: argparse.Namespace) -> None:
    """Plans the study, shows the plan, and carries it out."""
    # Imported here so that --help answers at once, and Ray only once the cluster has set its environment.
    with collector_paused():
        from study.cluster.connect import Cluster
        from study.planning.identity import check_continues
        from study.planning.plan import make_plan
        from study.record.state import StudyState
        from study.record.store import Store
        from study.terminal.plan import show_plan

        cluster = Cluster(args.address)
        plan = make_plan(args, cluster)
    store = Store(plan.folder)
    if args.dry_run:
        show_plan(plan, StudyState(plan.protocol, store))
        return

    with store.watching_space(), store.locked():
        check_continues(plan.protocol, plan.folder)  # again, now that nothing else can change the folder
        state = StudyState(plan.protocol, store)
        show_plan(plan, state)
        carry_out(plan, state, cluster, args.tolerance)


def carry_out(plan: "Plan", state: "StudyState", cluster: "Cluster", tolerance: float) -> None:
    """Runs what is missing of the study, exports its models, and reports."""
    with collector_paused():  # imported here so that the plan does not wait for Tune and the report
        from analysis.evidence import gather
        from analysis.render.brief import describe_briefly
        from analysis.render.page import write_report
        from study.execution.run import run_study
        from study.record.export import export_models
        from study.terminal.forecast import Forecast
        from study.terminal.progress import showing
        from study.terminal.watcher import Watcher

    store = state.store
    log = store.folder / "ray.log"
    state.begin(plan)
    with store.watching_folder():
        watcher = Watcher(state, Forecast(state, plan.cost, plan.workers.count))
        with showing(watcher, log):
            run_study(plan, state, cluster, watcher)
        missing = state.fits_left()
        store.update_manifest(finished=not missing)
        try:
            if not missing:
                export_models(state, plan.data)
        finally:  # neither may cost the other
            evidence = gather([plan.folder], tolerance=tolerance)
            say("", *describe_briefly(evidence, write_report(evidence, plan.folder)))
    if missing:
        raise StudyError(
            f"{missing} fits are missing because workers kept being lost, as {log} tells. "
            "The same command takes them up again; if memory ran short, add workers.count=1."
        )
    if evidence.studies[0].scores.empty:
        raise StudyError("every fit failed, as the report tells; mend the cause, and use a new --out")


def main() -> int:
    args = parse_arguments()
    interrupt_on_signals()
    try:
        search(args)
    except InputError as error:
        complain(f"error: {error}")
        return 2
    except (StudyError, OSError) as error:
        complain(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        complain("Interrupted. The same command continues the study.")
        return interrupted_status()
    return 0


if __name__ == "__main__":
    sys.exit(main())
