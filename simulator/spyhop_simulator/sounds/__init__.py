"""Synthetic sounds with randomised physics, for training, scenarios and tests.

Each of `SOUNDS` takes a seeded generator, a length in seconds and a sample rate, and gives what one hydrophone
would receive. A scenario that does its own propagation starts from `sperm.click` and `fin.pulse` instead.
"""

from collections.abc import Callable

from numpy.random import Generator

from spyhop_simulator.sounds import (
    antarctic,
    clickers,
    delphinids,
    fin,
    noise,
    rumbles,
    song,
    sperm,
    tonals,
    voices,
)
from spyhop_simulator.sounds.shaping import Sound

SOUNDS: dict[str, Callable[[Generator, float, int], Sound]] = {
    make.__name__: make
    for make in (
        *(sperm.sperm, sperm.sperm_deep, sperm.sperm_group, sperm.sperm_codas, sperm.sperm_family),
        *(fin.fin, fin.fin_chorus),
        *(
            clickers.dolphin_clicks,
            clickers.orca_clicks,
            clickers.orca_hunt,
            clickers.pilot_whale_clicks,
            clickers.shrimp,
            clickers.rain,
            clickers.damaged_propeller,
        ),
        *(clickers.cavitation, clickers.echosounder, clickers.knocks, clickers.hammering, clickers.glitches),
        *(rumbles.flow, rumbles.strum, rumbles.thumps, rumbles.airguns, rumbles.quake, rumbles.ship),
        *(rumbles.surge, rumbles.groans, rumbles.blue_whale, rumbles.downsweeps),
        *(voices.whistles, voices.orca_calls, voices.humpback, noise.sea),
        *(song.humpback_song, delphinids.orca_pod, delphinids.dolphin_school, delphinids.dolphin_buzzes),
        *(tonals.sonar, tonals.machinery, tonals.fish, tonals.splashes),
        *(antarctic.blue_a, antarctic.blue_b, antarctic.blue_z, antarctic.blue_d),
        *(antarctic.fin_20, antarctic.fin_20_plus, antarctic.fin_downsweep),
    )
}

__all__ = ["SOUNDS", "Sound"]
