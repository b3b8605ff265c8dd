import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def assay():
    """A table with an ID, a code for missing values, and a follow-up time."""
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    frame = pd.DataFrame(
        {
            "id": range(len(y)),
            "crp": rng.normal(20 + 1.5 * y, 1).round(2),
            "albumin": rng.normal(40 - 3 * y, 3).round(1),
            "followup": rng.normal(300, 50, len(y)).round(),
            "status": np.where(y, "sick", "well"),
        }
    )
    frame.loc[:6, "crp"] = -9
    return frame
