title: On lines
citation: A made-up paper, for the tests.
end: 0.2
settings:
  line:
    x: {from: 0, to: 2, points: 3}
    slope: 1e-1
