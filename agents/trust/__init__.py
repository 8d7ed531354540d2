"""The field's trust models, behind one interface. The market and log replay both use them."""

from agents.trust.beta import BRS, Beta
from agents.trust.blade import Blade
from agents.trust.dawid_skene import DawidSkene
from agents.trust.iclub import IClub
from agents.trust.majority import Majority
from agents.trust.model import Evidence, TrustModel
from agents.trust.naive_bayes import NaiveBayes
from agents.trust.personalized import Personalized
from agents.trust.travos import Travos

__all__ = [
    "BRS",
    "Beta",
    "Blade",
    "DawidSkene",
    "Evidence",
    "IClub",
    "Majority",
    "NaiveBayes",
    "Personalized",
    "Travos",
    "TrustModel",
]
