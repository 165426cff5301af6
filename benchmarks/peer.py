"""MediaPipe, in an environment of its own, since Face Mesh pins NumPy 1.

The other benchmarks call `run`, which starts this file in that environment.
"""

import json
import os
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import av
import numpy as np

# The release that we compare with for Face Mesh has no build for a current Python.
ENVIRONMENT = ("uv", "run", "--quiet", "--no-project", "--isolated", "--python", "3.11")
FACE_MESH, FACE_LANDMARKER = "mediapipe==0.10.21", "mediapipe>=1"
MOST_FRAMES, MOST_BYTES = 600, 2e9


def run(job: str, *arguments, package: str = FACE_MESH) -> list:
    """The result of one of the functions at the end of this file."""
    words = [
        *ENVIRONMENT,
        "--with",
        package,
        "--with",
        "av",
        "python",
        __file__,
        job,
        json.dumps(arguments, default=str),
    ]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"MediaPipe failed: {done.stderr[-500:]}")
    return json.loads(done.stdout.splitlines()[-1])


def frame_times_ms(make_update, clips) -> list[tuple[list[float], float]]:
    """For each (clip, faces): every frame's time on one core, and the mean number of faces found.

    Frames are decoded to RGB beforehand. The first clip is also run once to warm up.
    """
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    results = []
    for path, faces in (clips[0], *clips):
        with av.open(path) as container:
            video = container.streams.video[0]
            pixels = video.codec_context.width * video.codec_context.height
            count = int(min(MOST_FRAMES, MOST_BYTES / (3 * pixels)))
            decoded = islice(container.decode(video), count)
            frames = [frame.to_ndarray(format="rgb24").copy() for frame in decoded]
            fps = float(video.guessed_rate)
        update, times_ms, found = make_update(faces), [], 0
        time.sleep(0.3)  # MediaPipe goes on loading in the background
        for index, image in enumerate(frames):
            began = time.perf_counter()
            seen = update(image, index / fps)
            times_ms.append(1000 * (time.perf_counter() - began))
            found += len(seen or ())
        results.append((times_ms, found / len(frames)))
    os.sched_setaffinity(0, cores)
    return results[1:]


def _face_mesh(faces: int, iris: bool):
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(max_num_faces=faces, refine_landmarks=iris)
    return lambda image, _: mesh.process(image).multi_face_landmarks


def times(clips):
    """Its fastest mode, without the iris."""
    return frame_times_ms(lambda faces: _face_mesh(faces, iris=False), clips)


def landmarks(clips, folder):
    """Its most accurate mode. Saves (frames, 468, 3) in pixels for each clip, NaN where lost."""
    for clip in map(Path, clips):
        update, rows = _face_mesh(1, iris=True), []
        with av.open(clip) as container:
            for frame in container.decode(video=0):
                found = update(frame.to_ndarray(format="rgb24"), 0)
                points = (
                    [(p.x, p.y, p.z) for p in found[0].landmark] if found else [[np.nan] * 3] * 468
                )
                rows.append(np.multiply(points[:468], [frame.width, frame.height, frame.width]))
        np.save(Path(folder, clip.stem), np.float32(rows) - np.float32([0.5, 0.5, 0]))


def _face_landmarker(model, mode: str):
    """With blend shapes. For the `mode` VIDEO or IMAGE, a function of an RGB image and its time."""
    import mediapipe
    from mediapipe.tasks.python import BaseOptions, vision

    options = vision.FaceLandmarkerOptions(
        BaseOptions(model), vision.RunningMode[mode], output_face_blendshapes=True
    )
    task = vision.FaceLandmarker.create_from_options(options)

    def update(image, time_s):
        picture = mediapipe.Image(mediapipe.ImageFormat.SRGB, image)
        if mode == "IMAGE":
            return task.detect(picture).face_blendshapes
        return task.detect_for_video(picture, round(1000 * time_s)).face_blendshapes

    return update


def landmarker_times(clips, model, mode):
    return frame_times_ms(lambda _: _face_landmarker(model, mode), clips)


def shapes(clips, model):
    """Face Landmarker's blend shapes: for each clip, a dict for each frame, empty where lost."""
    results = []
    for clip in clips:
        results.append([])
        update = _face_landmarker(model, "VIDEO")
        with av.open(clip) as container:
            for frame in container.decode(video=0):
                faces = update(frame.to_ndarray(format="rgb24").copy(), frame.time)
                results[-1].append({x.category_name: x.score for face in faces for x in face})
    return results


if __name__ == "__main__":
    job = {f.__name__: f for f in (times, landmarks, landmarker_times, shapes)}[sys.argv[1]]
    print(json.dumps(job(*json.loads(sys.argv[2]))))
