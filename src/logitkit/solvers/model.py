"""What a run asks of its quadratic model of the objective."""

from typing import NamedTuple, Protocol

from logitkit.arrays import Floats
from logitkit.problem.objective import Objective, Point
from logitkit.solvers.plan import Plan


class Aim(NamedTuple):
    """The step to the model's minimum."""

    direction: Floats
    # The objective's change along the whole step, to first order in the loss.
    slope: float
    # The decrease that the model expects.
    promised: float


class Model(Protocol):
    """An approximate Hessian, corrected by the steps taken since it was built."""

    # Whether damping may hide a direction in which there is much to gain.
    is_blurred: bool

    @property
    def plan(self) -> Plan | None:
        """What was last built, if anything."""

    def choose(self, objective: Objective, point: Point, budget: float, fewest_rows: int) -> Plan:
        """The most faithful Hessian within the budget."""

    def build(self, objective: Objective, point: Point, plan: Plan) -> None:
        """`point` needs moments for a first build, and for a plan with a tail."""

    def record(self, objective: Objective, before: Point, after: Point) -> None:
        """Learn from a step."""

    def forget(self) -> None:
        """Drop what the steps taught."""

    def aim(self, objective: Objective, point: Point) -> Aim: ...

    def drift(self, objective: Objective, moments: Floats, evenly: bool) -> float:
        """See `Preconditioner.drift`."""

    def bound(self, objective: Objective, point: Point) -> float:
        """The most that the point can be above the minimum."""
