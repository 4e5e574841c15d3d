"""Made-up messages to an online shop, whose true subjects are known."""

import re
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# Each {a|b} becomes one of its choices.
SUBJECTS = {
    "late delivery": "{my parcel|the package|my delivery} {is late|has not arrived|is overdue|is delayed}"
    " and {the tracking page shows nothing|the courier never came|the tracking number is stuck"
    "|the delivery date has passed|I waited in for the courier}",
    "damaged item": "the {lamp|mirror|vase|kettle} {arrived broken|came damaged|was cracked|is smashed}"
    " and {the box was crushed|there is broken glass in the box|I need a replacement"
    "|I have photos of the damage|a replacement would be welcome}",
    "wrong size": "the {shoes|jeans|boots} {are too small|are the wrong size|do not fit|are too tight}, so"
    " {can I exchange them|I need a larger size|your size chart is wrong|exchange them for a bigger size}",
    "double charge": "{my credit card was charged twice|you took the payment twice|I was charged double"
    "|there is a duplicate payment on my card}, {my bank statement shows both|refund the extra charge"
    "|I want the money back|the bank says you must refund it}",
    "password": "{I forgot my password|I cannot log in|my account is locked|my password is rejected}"
    " and {the reset link has expired|the reset email never comes|the login page shows an error"
    "|I need to reset my password}",
    "subscription": "{cancel|end|stop|pause} my {monthly subscription|membership|premium subscription|plan}"
    " {before it renews|before the free trial ends|from next month|and turn off automatic renewal}",
    "discount code": "{the discount code|my voucher|the promo code|your coupon} {is invalid|fails}"
    " {at checkout|in my basket|on sale items}, {though the offer runs until Sunday|so I paid full price"
    "|though the newsletter promised a discount}",
}
LATER_SUBJECTS = {
    "app crash": "{the app|your mobile app|the new app} {crashes|freezes|keeps crashing|goes blank}"
    " {on my phone|on my tablet|at the start screen} {since the update|even after reinstalling}"
}
GREETING = "{||||hi, |hello, |good morning, }"
FAREWELL = "{.|.|.|!|. Thanks.|. Please help.|. This is urgent.}"


def simulated_messages(messages: int = 1500, seed: int = 0, later: bool = False) -> "pd.DataFrame":
    """Simulated messages to an online shop, on seven subjects. No person wrote them.

    Parameters
    ----------
    messages
        How many rows to make.
    seed
        The seed of all randomness.
    later
        Add an eighth subject, as if a new fault had appeared.

    Returns
    -------
    pandas.DataFrame
        The columns `text` and `subject`, which is what the message was made to be about.
    """
    import pandas as pd

    rng = np.random.default_rng(seed)
    patterns = SUBJECTS | LATER_SUBJECTS if later else SUBJECTS
    subjects = rng.choice(list(patterns), messages)
    texts = [
        re.sub(
            r"{(.*?)}", lambda slot: rng.choice(slot[1].split("|")), GREETING + patterns[subject] + FAREWELL
        )
        for subject in subjects
    ]
    return pd.DataFrame({"text": [text[0].upper() + text[1:] for text in texts], "subject": subjects})
