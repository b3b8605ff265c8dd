def last_error(results):
    return results.table()["error"].iloc[-1]


def shown(results):
    return results.table()[["x", "error"]].map("{:.2f}".format)
