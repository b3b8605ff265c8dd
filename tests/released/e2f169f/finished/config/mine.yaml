format: 1
title: What the second release added
experiments:
  rules:
    kind: sweep
    p: 4
    n: [6, 25]
    delta: 2.56
    informative: 2
    prevalence: 0.4
    ratio: 2
    classifiers:
      - lda
      - {name: naive-bayes, keep: 2}
      - {estimator: sklearn.neighbors.KNeighborsClassifier, n_neighbors: 3, label: 3-NN}
      - {estimator: own.Centroids, label: own}
    replications: 40
  visits:
    kind: comparison
    table: {path: visits.csv, label: status, positive: ill, features: [a, b], group: patient, prevalence: 0.2}
    classifiers: [lda, {name: slp, penalty: 1}]
    replications: 40
    n: [10]
    ratio: 2
