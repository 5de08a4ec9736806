"""Who is who, on drawn video with exact truth."""

from dataclasses import replace

import cv2
import pytest

import handspan
from handspan.demo.scene import Moment, Scene, glide
from handspan.demo.walkthrough import ADA, BEN
from tests.helpers import part
from tests.tracking.scripts import CLEO, LEFT_UP, alone, people_in, person, share_wrong


@pytest.mark.parametrize("width", [56, 80], ids=["behind", "in front"])
def test_a_passer_by_does_not_take_the_partners_track(film, width):
    def script(t):
        figures = {"1": person(LEFT_UP), "2": person(look=BEN, face=(40 + 220 * t, 110), width=width)}
        return Moment(dict(sorted(figures.items(), key=lambda item: item[1].width)))

    run = film(script, 4)
    table = run.table()
    assert people_in(run) == ["1", "2"]
    partner, passer = sorted((part(table, name, "face") for name in "12"), key=lambda face: face.x.std())
    assert (partner.x - 480).abs().max() < 40
    assert (passer.x - (40 + 220 * passer.time_s)).abs().max() < 45
    assert min(len(partner), len(passer)) > 90


def test_leaving_and_returning_makes_no_new_people(film):
    def script(t):
        ben = glide(t, (0.6, (700, 105)), (1.6, (1200, 105)), (4.2, (1200, 105)), (5.2, (700, 105)))
        cleo = glide(t, (1.8, (1200, 105)), (2.6, (700, 105)), (3.3, (700, 105)), (4.1, (1200, 105)))
        return Moment(
            {"1": person(face=(250, 105)), "2": person(look=BEN, face=ben), "3": person(look=CLEO, face=cleo)}
        )

    run = film(script, 6.3)
    assert people_in(run) == ["1", "2", "3"]
    assert share_wrong(run) < 0.03


def test_the_partner_is_the_same_after_the_camera_looks_away(film):
    def script(t):
        return replace(alone(), camera=glide(t, (0.7, (0, 0)), (1.3, (900, 0)), (4, (900, 0)), (4.6, (60, 20))))

    run = film(script, 5.5)
    assert people_in(run) == ["1"]
    assert not run.table().frame.between(45, 115).any()
    assert share_wrong(run) < 0.05


def test_cuts_between_two_people_in_the_same_place(film):
    def script(t):
        name, look, width = [("1", ADA, 66), ("2", BEN, 66), ("1", ADA, 90)][int(t / 0.9)]
        return Moment({name: person(LEFT_UP, look=look, width=width)})

    run = film(script, 2.7)
    assert people_in(run) == ["1", "2"]
    assert share_wrong(run) == 0


def test_people_keeps_the_most_prominent_and_gives_them_no_one_elses_hands(film):
    def script(t):
        return Moment({"far": person(look=BEN, face=(250, 130), width=42), "near": person(face=(620, 105))})

    table = film(script, 1.2, people=1).table()
    assert set(table.person) == {"1"}
    assert table.x.min() > 450


def test_someone_whose_head_is_out_of_view(film):
    run = film(lambda t: alone((1.7, 2.9), (-1.7, 2.9), face=(480, -95), width=120), 1.2)
    assert share_wrong(run) == 0
    assert set(part(run.table(), "1", "face").state) == {"outside"}


def test_stills_may_differ_in_size_and_have_no_times(tmp_path, models):
    (tmp_path / "photos").mkdir()
    for number, (size, x) in enumerate([((960, 540), 300), ((700, 801), 420)]):
        scene = Scene(lambda t, x=x: alone(face=(x, 105)), 1, size)
        cv2.imwrite(str(tmp_path / "photos" / f"{number}.png"), scene.image(0)[..., ::-1])
    run = handspan.track(tmp_path / "photos", tmp_path / "photos.handspan", stills=True)
    face = part(run.table(), "1", "face")
    assert face.x.tolist() == pytest.approx([300, 420], abs=8)
    assert face.time_s.isna().all()
    assert set(run.table().source) == {"detected"}
    run.render(tmp_path / "photos.mp4")
