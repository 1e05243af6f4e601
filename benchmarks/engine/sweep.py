"""The cost of trying 55 settings at once, in plain steered runs of the same PR rows."""

from floor import now
from samples import MODEL, TOKENS, as_dataset, typical_groups

from dataset_builder.languages import ENGLISH, LANGUAGES
from steering.calibration import CalibrationHalf
from steering.engine import Engine, Job, Wanted
from steering.model import VisionModel
from steering.sweep import Setting, sweep_jobs
from steering.vector_files import Cell

LAYERS = (0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 29)
SETTINGS = [Setting(layer, each) for layer in LAYERS for each in (0.06, 0.1, 0.25, 0.5, 1.0)]
PLAIN, ALSO_CHECKED = Setting(15, 0.1), Setting(24, 0.5)


def timed_run(engine: Engine, jobs: list[Job]) -> tuple[float, list[list[str]]]:
    start = now()
    outcomes = engine.run(jobs, Wanted(TOKENS), "Answering")
    return now() - start, [outcome.replies for outcome in outcomes]


if __name__ == "__main__":
    engine = Engine(VisionModel(MODEL, device="cpu", do_image_splitting=False))
    cells = [Cell("pr", code) for code in LANGUAGES if code != ENGLISH]
    with as_dataset(typical_groups("pr", 4, seed=0)):
        half = CalibrationHalf(engine, cells, LAYERS)
    english = sweep_jobs(engine, half, cells[0].english, ())
    jobs = [job for cell in cells for job in sweep_jobs(engine, half, cell, SETTINGS)]
    swept_seconds, swept = timed_run(engine, jobs + english)
    same = 0
    for setting in (ALSO_CHECKED, PLAIN):
        column = 1 + SETTINGS.index(setting)
        alone = [Job(prompt, (edits[column],)) for prompt, edits in jobs]
        seconds, replies = timed_run(engine, alone + english)
        same += sum(swept[row][column] == replies[row][0] for row in range(len(jobs)))
    print(
        f"\n{len(SETTINGS)} settings cost {swept_seconds / seconds:.1f} plain runs. "
        f"{same} of {2 * len(jobs)} replies equal those of separate runs."
    )
