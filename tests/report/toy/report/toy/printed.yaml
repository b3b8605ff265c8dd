title: On lines
author: Toye
items:
  Figure 7: {shows: A line}
  Table 1: {shows: Its heights}
end: 0.2
settings:
  line:
    kind: toy.line
    x: {from: 0, to: 2, points: 3}
    slope: 1e-1
