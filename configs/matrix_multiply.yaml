description: The product of a streamed array and a matrix
source:
  type: npy
  paths: [../samples/arrays/points.npy]
stages:
  product: {type: matmul, with: ../samples/arrays/weights.npy}
  result: {type: write}
