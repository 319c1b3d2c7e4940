description: The element-wise sum of two arrays
source:
  type: npy
  paths: [../samples/arrays/a.npy]
stages:
  sum: {type: add, with: ../samples/arrays/b.npy}
  result: {type: write}
