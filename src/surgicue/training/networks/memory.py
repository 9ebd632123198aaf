"""What the default recipe remembers of a whole case, in a state of fixed size."""

import torch
from torch import Tensor, nn

from surgicue.domain.grid import last_step_by
from surgicue.training.layout import Layout
from surgicue.training.networks.core import State

# The spans of the running means, as shares of a usual case.
_SPANS = (1 / 800, 1 / 200, 1 / 50, 1 / 12)


def scan(keep: Tensor, add: Tensor, start: Tensor) -> Tensor:
    """h = keep * h + add along axis 1, from `start`, whose axis 1 has length one."""
    if int(add.shape[1]) == 1:
        return keep * start + add
    values, value = torch.empty_like(add), start[:, 0]
    for kept, added, slot in zip(keep.expand_as(add).unbind(1), add.unbind(1), values.unbind(1), strict=True):
        value = torch.addcmul(added, kept, value, out=slot)
    return values


def last(values: Tensor) -> Tensor:
    """The last step of a chunk, which is the state for the next."""
    return values if int(values.shape[1]) == 1 else values[:, -1:]


def before(values: Tensor, start: Tensor) -> Tensor:
    """For each step of a chunk, the value one step earlier."""
    return start if int(values.shape[1]) == 1 else torch.cat([start, values[:, :-1]], 1)


class CaseMemory(nn.Module):
    """For each phase and channel: running means, the steps seen in all, and the steps since last seen."""

    blend: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.scores = layout.width
        self.width = (len(_SPANS) + 3) * layout.width + 1
        self.register_buffer("blend", torch.ones(len(_SPANS), 1))

    def measure(self, usual_steps: float) -> None:
        spans = [max(share * usual_steps, 1.5 * 2**index) for index, share in enumerate(_SPANS)]
        self.blend.copy_(1 / torch.tensor(spans)[:, None])

    def initial_state(self, cases: int) -> dict[str, Tensor]:
        return {
            "means": torch.zeros(cases, 1, len(_SPANS), self.scores),
            "counts": torch.zeros(cases, 1, 2 * self.scores + 1),
        }

    def forward(self, seen: Tensor, state: State) -> tuple[Tensor, State]:
        means = scan(1 - self.blend, self.blend * seen[:, :, None], state["means"])
        away = (seen < 0.5).float()
        ones = torch.ones(seen.shape[0], seen.shape[1], self.scores + 1)
        counts = scan(
            torch.cat([away, ones], -1), torch.cat([away, 1 - away, ones[..., :1]], -1), state["counts"]
        )
        features = torch.cat([seen, means.flatten(2), (counts + 1).log()], -1)
        return features, {"means": last(means), "counts": last(counts)}


class StationMemory(nn.Module):
    """For each station: what it holds, what it held before, and how the present stay has gone."""

    routes: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        instruments = layout.procedure.instruments
        self.shape = (len(layout.stations), len(instruments))
        self.width = len(layout.stations) * (3 * len(instruments) + 14)
        windows = layout.procedure.handover
        # The step of an absence that would be the last on time, were the absence a change.
        closes_s = windows.tau_s + windows.sigma_s - windows.delta_s
        self.last_call = max(last_step_by(closes_s, layout.procedure.rate_hz), 0) + 1
        routes = torch.zeros(layout.width, *self.shape)
        for index, station in enumerate(layout.stations):
            for name in layout.procedure.stations[station]:
                routes[layout.column_at_station(station, name), index, instruments.index(name)] = 1
        self.register_buffer("routes", routes.flatten(1), persistent=False)

    def initial_state(self, cases: int) -> dict[str, Tensor]:
        stations, instruments = self.shape
        widths = {
            "held": instruments,
            "previous": instruments,
            "stays": instruments,
            "in_view": 1,
            "clocks": 6,
        }
        return {name: torch.zeros(cases, 1, stations, width) for name, width in widths.items()}

    def forward(self, seen: Tensor, state: State) -> tuple[Tensor, Tensor, Tensor, State]:
        """Features; each station's instrument as a one-hot; (just left, at the last call); and the state."""
        shown = (seen @ self.routes > 0.5).float().reshape(*map(int, seen.shape[:2]), *self.shape)
        in_view = (shown.sum(-1, keepdim=True) == 1).float()
        away = 1 - in_view
        held = scan(away, shown * in_view, state["held"])
        held_before = before(held, state["held"])
        arrival = (held - held_before).relu()
        changed = arrival.sum(-1, keepdim=True)
        same = 1 - changed
        previous = scan(same, held_before * changed, state["previous"])
        stays = scan(torch.ones(1), arrival, state["stays"])

        was_in_view = before(in_view, state["in_view"])
        left, came = away * was_in_view, in_view * (1 - was_in_view)
        one = away + in_view
        # Steps out of view, in view since it last came, and in this stay; absences in this stay and in the
        # case; and steps out of view in this stay.
        keep = torch.cat([away, 1 - came, same, same, one, same], -1)
        clocks = scan(keep, torch.cat([away, in_view, one, left, left, away], -1), state["clocks"])
        shifted, absent_for = clocks + 1, clocks[..., :1]
        absence = torch.cat(
            [away * (absent_for <= self.last_call), (absent_for == self.last_call).float()], -1
        )
        features = torch.cat([held, previous, (stays + 1).log(), shifted.log(), 1 / shifted, absence], -1)
        values = {"held": held, "previous": previous, "stays": stays, "in_view": in_view, "clocks": clocks}
        return features.flatten(2), held, absence, {name: last(value) for name, value in values.items()}
