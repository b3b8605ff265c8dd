seed: 4
studies: [mine.yaml]
shard_seconds: 20
figures: {style: tableau-colorblind10, width: 4, formats: [svg]}
