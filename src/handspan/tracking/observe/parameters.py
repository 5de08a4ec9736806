"""Every parameter record of observing, the networks' included. Each is defined beside the code that uses it.

Importing this imports every network, and so OpenVINO.
"""

from handspan.model.parameters import Records
from handspan.networks.body import QUALITY
from handspan.networks.registry import network_records
from handspan.tracking.observe.appearance import APPEARANCE
from handspan.tracking.observe.arms import ARMS
from handspan.tracking.observe.body_tracklets import BODY_FOLLOWING
from handspan.tracking.observe.causal import LIVE_ROUNDS
from handspan.tracking.observe.clicks import CLICKS
from handspan.tracking.observe.faces_finder import FACES_FINDER
from handspan.tracking.observe.flow import FLOW
from handspan.tracking.observe.hand_tracklets import HAND_FOLLOWING
from handspan.tracking.observe.hands import HAND_SEEDS
from handspan.tracking.observe.pace import DENSE, LIVE, USUAL
from handspan.tracking.observe.peak_tracklets import PEAK_FOLLOWING
from handspan.tracking.observe.people.background import LIVE_SURVEYS
from handspan.tracking.observe.people.candidates import CANDIDATES, PAIRING
from handspan.tracking.observe.people.every_head import MASKING
from handspan.tracking.observe.people.finder import PEOPLE_FINDER
from handspan.tracking.observe.people.following import PERSON_FOLLOWING
from handspan.tracking.observe.people.matching import DUPLICATES, MATCHING
from handspan.tracking.observe.people.own_hands import SURVEYED_HANDS
from handspan.tracking.observe.people.reading import PERSON_READING
from handspan.tracking.observe.people.schedule import SURVEY_SCHEDULE
from handspan.tracking.observe.people.surveys import SURVEYS
from handspan.tracking.observe.people.tracklets import HEAD_FOLLOWING
from handspan.tracking.observe.published.candidates import BLOB_COSTS, BLOB_HANDS
from handspan.tracking.observe.published.colour_models import SKIN_MODEL
from handspan.tracking.observe.published.face_reader import FACE_READER, FaceReader
from handspan.tracking.observe.published.finder import COLOUR_FINDER
from handspan.tracking.observe.published.kalman import KALMAN
from handspan.tracking.observe.published.psm import SUPPORT_TRACKER
from handspan.tracking.observe.published.skin import SKIN_TRACKER
from handspan.tracking.observe.published.view import SEARCH_REGION
from handspan.tracking.observe.search import SEARCH
from handspan.tracking.observe.shots import CAMERA_MOTION, SHOTS

RECORDS: Records = {
    **network_records(),
    "body_quality": QUALITY,
    "pace": USUAL,
    "dense_pace": DENSE,
    "live_pace": LIVE,
    "shots": SHOTS,
    "camera_motion": CAMERA_MOTION,
    "flow": FLOW,
    "appearance": APPEARANCE,
    "survey_schedule": SURVEY_SCHEDULE,
    "surveys": SURVEYS,
    "candidates": CANDIDATES,
    "pairing": PAIRING,
    "surveyed_hands": SURVEYED_HANDS,
    "matching": MATCHING,
    "duplicates": DUPLICATES,
    "person_reading": PERSON_READING,
    "head_following": HEAD_FOLLOWING,
    "person_following": PERSON_FOLLOWING,
    "people_finder": PEOPLE_FINDER,
    "search": SEARCH,
    "faces_finder": FACES_FINDER,
    "body_following": BODY_FOLLOWING,
    "arms": ARMS,
    "hand_seeds": HAND_SEEDS,
    "hand_following": HAND_FOLLOWING,
    "peak_following": PEAK_FOLLOWING,
    "face_reader": FACE_READER,
    "face_reader_thresholds": FaceReader.thresholds,
    "colour_finder": COLOUR_FINDER,
    "search_region": SEARCH_REGION,
    "skin_model": SKIN_MODEL,
    "blob_hands": BLOB_HANDS,
    "blob_costs": BLOB_COSTS,
    "kalman": KALMAN,
    "skin_tracker": SKIN_TRACKER,
    "support_tracker": SUPPORT_TRACKER,
    "live_rounds": LIVE_ROUNDS,
    "live_surveys": LIVE_SURVEYS,
    "clicks": CLICKS,
    "masking": MASKING,
}
