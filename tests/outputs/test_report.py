import getpass
import re
from pathlib import Path

import numpy as np

import handspan
from handspan.demo.scene import Moment, Scene
from handspan.evaluation import audit
from handspan.run import internals
from handspan.video.opening import open_source
from handspan.video.sound import read_sound
from tests.helpers import cli, encode, tamper
from tests.tracking.scripts import CLEO, person

NAME = "<img src=x onerror=alert(1)>"


def test_the_report_is_one_file_that_gives_nothing_away(looked, talk, browser):
    looked.name(1, NAME)
    handspan.open("talk.handspan").answer(50, 2, "left_hand", "hidden")
    audit.record(
        internals(looked),
        audit.next_frame(internals(looked)),
        [{"face": (300, 105), "left_hand": None, "right_hand": None}],
    )
    Path("other").mkdir()
    internals(looked).copy(Path("other/talk.handspan"))
    assert cli("report", talk / "talk.handspan", "other", "-o", "report.html").returncode == 0
    html = Path("report.html").read_text()
    for private in (str(talk.parent), "tester", "data:image", "<script"):
        assert private not in html
    assert not re.search(rf"\b{getpass.getuser()}\b", html)
    with browser.new_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("report.html").resolve().as_uri())
        text = page.inner_text("body")
        assert len(requests) == 1
        assert page.locator("img").count() == 0
        assert page.locator("path.gesture").count() == 8
        assert page.locator("h2").all_inner_texts() == ["talk", "talk (2)", "Methods"]
    assert re.search(rf"{re.escape(NAME)} face\s+69\.2%", text)
    for expected in (
        "95% interval",
        f"Handspan {handspan.__version__}",
        "Reviewers gave 4 answers",
        "0.35 face widths",
    ):
        assert expected in text
    handspan.report(looked, "faces.html", faces=True)
    assert Path("faces.html").read_text().count("data:image/jpeg") == 2


def test_a_passer_by_seen_for_three_frames_is_masked(tmp_path, models):
    def script(t):
        passing = (
            {"2": person(look=CLEO, face=(800 + 300 * (t - 0.5), 150), width=36)} if 14 < round(30 * t) < 18 else {}
        )
        return Moment(passing | {"1": person(face=(300, 105))})

    scene, tone = Scene(script, 1.2), np.sin(np.arange(57600) * 0.1)
    video = encode(tmp_path / "street.mp4", [scene.image(t) for t in scene.times], scene.times, sound=tone)
    run = handspan.track(video, tmp_path / "street.handspan")
    run.ignore(1)
    run.render(tmp_path / "masked.mp4", mask_faces=True)
    masked = open_source(tmp_path / "masked.mp4")
    for image in masked.images():
        faces = [(300, 105, 66)] + [(800 + 10 * (image.frame - 15), 150, 36)] * (14 <= image.frame <= 18)
        for x, y, width in faces:
            face = image.rgb()[y - width * 2 // 3 : y + width * 2 // 3, x - width // 2 : x + width // 2]
            assert (np.abs(face - np.array([120, 124, 132])).max(axis=2) < 12).mean() > 0.95, image.frame
        assert (np.abs(image.rgb() - np.array([120, 124, 132])).max(axis=2) < 6).mean() < 0.2
    assert len(read_sound(masked.media_files, 0, 1)) == 0
    run.render(tmp_path / "heard.mp4", mask_faces=True, sound=True)
    assert read_sound(open_source(tmp_path / "heard.mp4").media_files, 0, 1).std() > 0.5


def test_a_head_with_no_face_and_no_track_is_masked(film, tmp_path):
    run = film(lambda t: Moment({"1": person(face=(880, 300), width=30, away=True)}), 0.3, finder="faces", people=1)
    tamper(run.path, lambda rows: rows["centre"].fill(np.nan)).render(tmp_path / "masked.mp4", mask_faces=True)
    heads = np.array([image.rgb()[280:316, 864:896] for image in open_source(tmp_path / "masked.mp4").images()])
    assert len(heads) == 9
    assert (np.abs(heads - np.array([120, 124, 132])).max(axis=-1) < 12).mean() > 0.98


def test_the_overlay_shows_gaze(looked):
    looked.render("overlay.mp4")
    images = {image.frame: image.rgb() for image in open_source(Path("overlay.mp4")).images()}

    def ring(frame):
        y, x = np.nonzero(np.abs(images[frame] - np.array([255, 110, 130])).max(axis=2) < 25)
        return (np.median(x), y.min()) if len(x) > 300 else None

    x, y = looked.table("gaze").query("frame == 95")[["x", "y"]].mean()
    assert np.allclose(ring(95), (x, y - 15), atol=6)
    assert ring(59) is None  # a blink
