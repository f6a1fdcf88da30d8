"""A damaged or eccentric gear, from the sidebands of its mesh frequency and from its impacts."""

import numpy as np

from rotorscope.diagnosis.rules.spectra import Stretch
from rotorscope.dsp.orders import OrderSpectra
from rotorscope.dsp.spectra import local_floor, nearest
from rotorscope.evidence import Evidence

SIDEBANDS = np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])
_DISTINCT = 10
_SIDEBAND_RATIO = 0.6
_TOOTH_IMPACTS = 1.2


def gear_findings(
    stretch: Stretch, spectra: OrderSpectra, teeth: tuple[int, ...], *, impacts_explained: bool
) -> list[Evidence]:
    """A finding for each gear whose own rotation modulates the mesh."""
    lines = stretch.lines.sum(axis=0)
    floor = local_floor(lines, max(32, int(2 * spectra.shaft)))
    # The mesh line fixes the speed more finely than the shaft's own harmonics do.
    candidates = teeth[0] * spectra.shaft * (1 + np.linspace(-1, 1, 81) * min(0.01, 0.4 / teeth[0]))
    mesh = candidates[nearest(lines, candidates).argmax()]
    peak, hertz = float(nearest(lines, np.array([mesh]))[0]), mesh * stretch.hertz_per_bin
    meshing = peak > _DISTINCT * nearest(floor, np.array([mesh]))[0]
    findings = []
    for count in dict.fromkeys(teeth):
        turn = mesh / count
        places = mesh + SIDEBANDS * turn
        beside = nearest(lines, places) * (places > 0) * (places < len(lines))
        distinct = beside > _DISTINCT * nearest(floor, places)
        ratio = float(np.sqrt(beside[distinct]).sum() / np.sqrt(peak + 1e-30))
        impacts = (
            np.log10(spectra.comb(spectra.envelope, np.array([turn / spectra.shaft]), 6) + 1e-9)
            .mean(axis=-1)
            .max()
        )
        signs = []
        if meshing and ratio > _SIDEBAND_RATIO and distinct.sum() >= 2:
            signs.append(
                f"its {distinct.sum()} sidebands sum to {ratio:.1f} times the mesh line at {hertz:.1f} Hz"
            )
        if impacts > _TOOTH_IMPACTS and not impacts_explained:
            signs.append(f"impacts recur once a turn, {10**impacts:.0f} times above the envelope's floor")
        if signs:
            spacing = turn * stretch.hertz_per_bin
            subject = f"Suspected fault of the gear with {count} teeth, which turns at {spacing:.2f} Hz"
            text = f"{subject}: {'; '.join(signs)}."
            values = {
                "teeth": count,
                "mesh_hz": round(hertz, 2),
                "hz": round(spacing, 2),
                "ratio": round(ratio, 2),
            }
            findings.append(Evidence("gear", text, values))
    return findings
