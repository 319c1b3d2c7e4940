"""The gray histogram of a video as it is usually written. Prints its frames a second."""

import sys
import time

import cv2  # type: ignore[import-not-found]

capture = cv2.VideoCapture(sys.argv[1])
start, frames = time.perf_counter(), 0
while (frame := capture.read()[1]) is not None:
    cv2.calcHist([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)], [0], None, [256], [0, 256])
    frames += 1
print(frames / (time.perf_counter() - start))
