from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import handspan
from handspan.demo.scene import Scene
from handspan.demo.walkthrough import conversation
from handspan.model.tracks import Part
from handspan.review.app import build_app
from handspan.review.server import serving
from handspan.review.service import ReviewService
from handspan.run import internals
from tests.helpers import encode, lose_hand, numbered_image, swap_hands, tamper
from tests.scripted import scripted_run


@pytest.fixture
def review(visit):
    """Serve some runs from this process, which is quicker than the command, and open them in a tab.

    A second call is a restart: it stops the first server, and takes its port.
    """
    from tests.review.tab import Tab

    with ExitStack() as server:
        ports = [0]

        def review(*paths, **options):
            server.close()
            runs = {Path(path).stem: internals(handspan.open(path)) for path in paths or ["talk.handspan"]}
            service = ReviewService(runs, **options)
            service.study.look_for_videos()
            address = server.enter_context(serving(build_app(service), ports[-1], browser=False))
            ports.append(int(address.split(":")[2].split("/")[0]))
            return Tab(visit(address), service)

        review.stop = server.close
        yield review


@pytest.fixture
def run(talk):
    return handspan.open("talk.handspan")


@pytest.fixture
def doubtful(talk):
    """Its first questions are about person 2's swapped hands, and then person 1's lost right hand."""
    tamper("talk.handspan", lose_hand(1, Part.RIGHT_HAND, 100, 140))
    return tamper("talk.handspan", swap_hands(2, 0, 130))


@pytest.fixture
def lost(talk):
    """Its first question is about person 1's right hand, which is taken for hidden on frames 100 to 139."""
    return tamper("talk.handspan", lose_hand(1, Part.RIGHT_HAND, 100, 140))


@pytest.fixture
def numbered(tmp_path):
    """Each picture shows its number. The rate falls from 25 to 12.5 a second, and there is sound from 2 s on."""
    scene = Scene(conversation, seconds=2.4, fps=25)
    times = np.concatenate([np.arange(30) / 25, 1.2 + np.arange(30) / 12.5])
    seconds = np.arange(4 * 48000) / 48000
    beep = np.sin(seconds * 4000) * (seconds > 2)
    video = encode(tmp_path / "numbered.mp4", [numbered_image(number) for number in range(60)], times, sound=beep)
    return scripted_run(tmp_path / "numbered.handspan", scene, video=video)
