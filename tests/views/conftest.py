from tests.views.browsing import browser, visit  # noqa: F401
