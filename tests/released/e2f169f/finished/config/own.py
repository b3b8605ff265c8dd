from sklearn.neighbors import NearestCentroid


class Centroids(NearestCentroid):
    pass
