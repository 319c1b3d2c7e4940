description: The rows of an array, reduced to their scores on a model from array_pca
source:
  type: npy
  paths: [../samples/arrays/points.npy]
stages:
  scores: {type: project, model: ../samples/models/points, top: 5}
  result: {type: write}
