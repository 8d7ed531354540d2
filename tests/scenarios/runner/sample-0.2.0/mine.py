from pathlib import Path

from market import Buy, Strategy


class Mine(Strategy):
    def act(self, task):
        return Buy(task.sellers[int(Path("place.txt").read_text())])
