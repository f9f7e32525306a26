import threading

import cv2
import numpy as np

import vessellib as vl
from vessellib.annotator.learner import Learner
from vessellib.annotator.worker import Worker
from vessellib.image.filters import distance_transform, resize_image
from vessellib.inference.tracing import build_tracer


def test_retraining_learns_background_stroke_and_forgets_it(held_out_sample):
    image = held_out_sample.image.copy()
    image[[99, 100, 101, 219, 220, 221], 40:280] //= 2  # two scratches
    scribble = np.zeros((320, 320), np.uint8)
    scribble[100, 60:260] = 128
    scribble[distance_transform(held_out_sample.mask) <= 4] = 0
    learner = Learner([image], [image], None)

    def predict_on_stroke():
        return resize_image(learner.predict(image), (320, 320))[scribble > 0].mean()

    initial_probability = predict_on_stroke()
    learner.retrain_model({0: scribble})
    assert predict_on_stroke() < initial_probability - 0.2
    learner.retrain_model({})
    assert predict_on_stroke() == initial_probability


def test_trace_follows_a_thin_vessel_beside_a_wide_one():
    vessels = np.zeros((900, 1200), np.float32)
    for y in (150, 420, 750):
        cv2.line(vessels, (0, y), (1200, y + 30), 1, 16)
    x = np.arange(400, 720)
    thin_vessel = np.column_stack([x, 500 + 25 * np.sin(x / 40)]).astype(np.int32)
    polyline = np.vstack([[400, 430], thin_vessel, [720, 438]])
    cv2.polylines(vessels, [polyline], False, 0.35, 3)
    noise = np.random.default_rng(0).normal(0, 2, vessels.shape)
    image = 150 - 40 * cv2.GaussianBlur(vessels, (0, 0), 1.5) + noise
    model = vl.load_model("synthetic")
    tracer = build_tracer(model, model.select_preprocessing(image), image)
    path = tracer.find_path(tuple(thin_vessel[0, ::-1]), tuple(thin_vessel[-1, ::-1]))
    assert np.abs(path[:, 0] - 500 - 25 * np.sin(path[:, 1] / 40)).max() < 9


def test_worker_runs_the_latest_training_and_then_every_task():
    events = []
    has_started = threading.Event()
    may_finish = threading.Event()

    def block_worker():
        has_started.set()
        may_finish.wait()

    worker = Worker(lambda error: events.append(type(error)))
    worker.submit_training(block_worker)
    has_started.wait()
    worker.submit_task(lambda: 1 / 0)
    worker.submit_task(lambda: events.append("task"))
    worker.submit_training(lambda: events.append("superseded"))
    worker.submit_training(lambda: events.append("latest"))
    may_finish.set()
    worker.shut_down()
    assert events == ["latest", ZeroDivisionError, "task"]
