"""A pytest plugin for `make quick-test`: of a test with parameters, only the first case runs."""


def pytest_collection_modifyitems(config, items):
    firsts = {}
    for item in items:
        firsts.setdefault((item.path, item.originalname), item)
    kept = set(firsts.values())
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = firsts.values()
