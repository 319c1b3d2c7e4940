description: The principal components of the rows of an array
source:
  type: npy
  paths: [../samples/arrays/points.npy]
stages:
  pca: {type: ipca}
