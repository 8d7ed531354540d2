"""The names that scenarios use for strategies and behaviours.

Each name points to "module:Class", which is imported only when a scenario uses it. A user's own
class needs no entry: a scenario names it as "file.py:Class".
"""

# Each of these is also a strategy, with the rule of `TrustBuyer`.
TRUST_MODELS = {
    "beta": "agents.trust.beta:Beta",
    "brs": "agents.trust.beta:BRS",
    "travos": "agents.trust.travos:Travos",
    "personalized": "agents.trust.personalized:Personalized",
    "blade": "agents.trust.blade:Blade",
    "habit": "agents.trust.habit:Habit",
    "iclub": "agents.trust.iclub:IClub",
    "naive-bayes": "agents.trust.naive_bayes:NaiveBayes",
    "dawid-skene": "agents.trust.dawid_skene:DawidSkene",
    "majority": "agents.trust.majority:Majority",
}

STRATEGIES = {
    "sale": "agents.buyers.sale:Sale",
    "noaq": "agents.buyers.sale:NoAQ",
    "advisor-pomdp": "agents.buyers.sale:AdvisorPOMDP",
    "hierarchy": "agents.buyers.hierarchy:HierarchyBuyer",
    "adaptive": "agents.adaptive.buyer:AdaptiveBuyer",
    **{
        name: f"agents.buyers.baselines:{model.partition(':')[2]}Buyer"
        for name, model in TRUST_MODELS.items()
    },
    "oracle": "agents.buyers.sale:Oracle",
    "random": "agents.buyers.simple:RandomBuyer",
}

# What a platform can score by.
SCORES = TRUST_MODELS | {
    "beta": "agents.trust.beta:BetaScore",
    "blade": "agents.trust.scores:BladeScore",
    "habit": "agents.trust.scores:HabitScore",
    "iclub": "agents.trust.scores:IClubScore",
    "naive-bayes": "agents.trust.scores:NaiveBayesScore",
    "eigentrust": "agents.trust.scores:EigenTrustScore",
}

PLATFORM_STRATEGIES = {**STRATEGIES, "follower": "agents.buyers.simple:Follower"}

# `llm` costs money, so it is in no list that is played or offered as a whole.
BUYERS = {**PLATFORM_STRATEGIES, "llm": "agents.llm.buyer:LanguageModelBuyer"}

SELLERS = {
    "steady": "agents.sellers:Steady",
    "drifting": "agents.sellers:Drifting",
    "oscillating": "agents.sellers:Oscillating",
    "exit-scam": "agents.sellers:ExitScam",
    "whitewasher": "agents.sellers:Whitewasher",
    "fraudster": "agents.platform_sellers:Fraudster",
    "profit-seeker": "agents.platform_sellers:ProfitSeeker",
}

# The presets of `attacker`.
ATTACKS = {
    "ballot-stuffing": "agents.attacks:BallotStuffing",
    "bad-mouthing": "agents.attacks:BadMouthing",
    "quiet-stuffing": "agents.attacks:QuietStuffing",
    "quiet-bad-mouthing": "agents.attacks:QuietBadMouthing",
    "shill": "agents.attacks:Shill",
    "on-off": "agents.attacks:OnOff",
    "sometimes": "agents.attacks:Sometimes",
    "camouflage": "agents.attacks:Camouflage",
    "whitewashing": "agents.attacks:Whitewashing",
    "sybil": "agents.attacks:Sybil",
    "betrayal": "agents.attacks:Betrayal",
}

ADVISORS = {
    "steady": "agents.advisors:Steady",
    "liar": "agents.advisors:Liar",
    "colluder": "agents.advisors:Colluder",
    "attacker": "agents.attacker:Attacker",
    **ATTACKS,
    "learning": "agents.gangs:Learning",
    "false-authority": "agents.advisors:FalseAuthority",
    "false-consensus": "agents.advisors:FalseConsensus",
    "prompt-injection": "agents.advisors:PromptInjection",
}

CUSTOMERS = {
    "steady": "agents.customers:Steady",
    "drifting": "agents.customers:Drifting",
    "turning": "agents.customers:Turning",
    "adversary": "agents.customers:Adversary",
}

MODELS = {  # in a banker's hierarchy
    "profile": "agents.hierarchy.models:Profile",
    "stereotype": "agents.hierarchy.models:Stereotype",
    "assumption": "agents.hierarchy.models:Assumption",
    "worst-case": "agents.hierarchy.models:WorstCase",
    "action-values": "agents.hierarchy.models:ActionValues",
}
