"""Follows the demo's aircraft with a Stone Soup tracker, and scores the tracks against the truth.

One transmitter and one receiver do not give a position, so the state is the bistatic range and two derivatives.
"""

import argparse
import itertools
import subprocess
import tempfile
from collections.abc import Iterable
from datetime import datetime

import numpy as np
import wakeline
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.deleter.time import UpdateTimeStepsDeleter
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.initiator.simple import MultiMeasurementInitiator
from stonesoup.measures import Euclidean, Mahalanobis
from stonesoup.metricgenerator.ospametric import GOSPAMetric
from stonesoup.models.transition.linear import ConstantAcceleration
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.tracker.simple import MultiTargetTracker
from stonesoup.types.groundtruth import GroundTruthPath
from stonesoup.types.state import GaussianState, State
from stonesoup.updater.kalman import KalmanUpdater
from wakeline.stonesoup import RadarReader, TruthReader

TRANSMITTER_M = np.array([-40e3, 0, 200])  # As in the demo's scenario, whose receiver is at the origin.
CUT_OFF_M = 1000


def tracker_of(bunches: Iterable[wakeline.Bunch]) -> MultiTargetTracker:
    predictor, updater = KalmanPredictor(ConstantAcceleration(0.05)), KalmanUpdater(None)
    associator = GNNWith2DAssignment(DistanceHypothesiser(predictor, updater, Mahalanobis(), missed_distance=5))
    prior = GaussianState([0, 0, 0], np.diag([0, 0, 5**2]))
    return MultiTargetTracker(
        initiator=MultiMeasurementInitiator(prior, UpdateTimeStepsDeleter(2), associator, updater, min_points=3),
        # An aircraft at zero Doppler is cancelled with the clutter for a few seconds.
        deleter=UpdateTimeStepsDeleter(12),
        detector=RadarReader(bunches, ndim_state=3),
        data_associator=associator,
        updater=updater,
    )


def bistatic(path: GroundTruthPath, time: datetime) -> State:
    seconds = [(state.timestamp - time).total_seconds() for state in path]
    place = np.array([np.interp(0, seconds, [state.state_vector[i] for state in path]) for i in (0, 2, 4)])
    echo_m = np.linalg.norm(place - TRANSMITTER_M) + np.linalg.norm(place)
    return State([echo_m - np.linalg.norm(TRANSMITTER_M)], timestamp=time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration", default="30", help="seconds of signal (default 30)")
    duration_s = parser.parse_args().duration
    with tempfile.TemporaryDirectory() as folder:
        endpoint = f"ipc://{folder}/tracker"
        demo = ["wakeline", "demo", "--duration", duration_s, "--pace", "0", "--deliver", endpoint]
        with subprocess.Popen(demo, stdout=subprocess.DEVNULL), wakeline.attach(endpoint, timeout_s=60) as bunches:
            for_tracker, for_score = itertools.tee(bunches)
            estimates = {time: [track.state for track in tracks] for time, tracks in tracker_of(for_tracker)}
            paths = {path for _, present in TruthReader(for_score) for path in present}

    metric = GOSPAMetric(c=CUT_OFF_M, p=2, measure=Euclidean(mapping=[0]))
    missed = false = squares = 0.0
    for time, states in estimates.items():
        parts, _ = metric.compute_gospa_metric(states, [bistatic(path, time) for path in paths])
        missed += parts.value["missed"] / (CUT_OFF_M**2 / 2)
        false += parts.value["false"] / (CUT_OFF_M**2 / 2)
        squares += parts.value["localisation"]
    chances = len(paths) * len(estimates)
    print(f"{len(paths)} aircraft over {len(estimates)} intervals")
    print(f"tracked: {1 - missed / chances:.1%} of the time")
    print(f"false tracks: {false / len(estimates):.2f} an interval")
    print(f"error in range: {np.sqrt(squares / max(1, chances - missed)):.0f} m RMS")


if __name__ == "__main__":
    main()
