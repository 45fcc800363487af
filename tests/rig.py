"""A whole product in the test's own process: simulator, plugins, server and the stock client."""

from flybridge.app import App, Scenario


class Rig(App):
    """`craft` is a built-in name, a path or a description. Other keywords go to `Scenario`."""

    def __init__(self, craft=None, *, without=(), plugins=(), settings=None, **scenario):
        super().__init__(
            Scenario(craft=craft, **scenario), without=without, plugins=plugins, settings=settings
        )
        self.sim = self.host
        self.conn = self.connect()
        self.step = self.advance
