import itertools

import pytest

from handspan.demo.scene import Scene
from tests.scripted import scripted_run


@pytest.fixture(scope="session")
def solve(tmp_path_factory):
    """Solve a script's evidence, with no video. Gives the run; `run.truth` is the file of what the script says."""
    folder, numbers = tmp_path_factory.mktemp("solved"), itertools.count()

    def solve(script, seconds, *faults, **options):
        scene, stem = Scene(script, seconds), folder / str(next(numbers))
        scene.write_labels(stem.with_suffix(".csv"))
        run = scripted_run(stem.with_suffix(".handspan"), scene, *faults, **options)
        run.truth = stem.with_suffix(".csv")
        return run

    return solve
