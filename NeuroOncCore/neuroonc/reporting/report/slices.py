"""One slice as a picture: square, in patient space, as radiologists hang it, with outlines and a scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from neuroonc.imaging.volume import Grid, Volume, bounding_box, transform_points
from neuroonc.labels import Label
from neuroonc.measurement.diameters.result import NORMALS, Diameters, Plane, slice_axis
from neuroonc.reporting.styles import STYLES

RIGHTWARD = {Plane.AXIAL: (-1, 0, 0), Plane.CORONAL: (-1, 0, 0), Plane.SAGITTAL: (0, -1, 0)}  # in RAS
DOWNWARD = {Plane.AXIAL: (0, -1, 0), Plane.CORONAL: (0, 0, -1), Plane.SAGITTAL: (0, 0, -1)}
DRAWN = (Label.OEDEMA, Label.CAVITY, Label.NECROSIS, Label.ENHANCING)  # the last lies on top
LINE_COLOUR = (255, 235, 0)
NARROWEST_MM = 60
SURVEY_PIXELS = 96


@dataclass(frozen=True, eq=False)
class View:
    """A square in the patient: its middle, the directions across and down the picture, and its side."""

    centre: np.ndarray
    across: np.ndarray
    down: np.ndarray
    mm: float = NARROWEST_MM

    @classmethod
    def through(cls, point_ras: np.ndarray, grid: Grid, plane: Plane = Plane.AXIAL) -> "View":
        """Parallel to the grid's own slices, on which diameters are measured, however oblique they are."""
        return cls._facing(point_ras, np.linalg.inv(grid.affine[:3, :3])[2 - slice_axis(grid, plane)], plane)

    @classmethod
    def holding(cls, diameters: Diameters, grid: Grid) -> "View":
        """The plane in which they were measured."""
        middle, ends = diameters.longest.mean(0), np.array([diameters.longest, diameters.perpendicular])
        normal = np.cross(*(ends[:, 1] - ends[:, 0]))
        if np.linalg.norm(normal) < 1e-6:
            return cls.through(middle, grid)
        return cls._facing(middle, normal, _nearest(normal))

    @classmethod
    def _facing(cls, point_ras: np.ndarray, normal: np.ndarray, plane: Plane) -> "View":
        normal = _unit(normal)
        across = _unit(RIGHTWARD[plane] - normal * (normal @ RIGHTWARD[plane]))
        down = np.cross(normal, across)
        return cls(np.asarray(point_ras, float), across, down * np.sign(down @ DOWNWARD[plane]))

    @property
    def plane(self) -> Plane:
        return _nearest(np.cross(self.across, self.down))

    def corners(self) -> np.ndarray:
        """Two opposite ones."""
        return self.centre + np.outer([-0.5, 0.5], self.across + self.down) * self.mm

    def moved(self, matrix: np.ndarray) -> "View":
        turn = matrix[:3, :3]
        return View(transform_points(matrix, self.centre), turn @ self.across, turn @ self.down, self.mm)

    def local(self, points: np.ndarray) -> np.ndarray:
        """Millimetres from the middle: across, down and out of the plane."""
        return (points - self.centre) @ np.array([self.across, self.down, np.cross(self.across, self.down)]).T

    def places(self, points: np.ndarray, pixels: int) -> np.ndarray:
        """Their columns and rows in the picture."""
        return (self.local(points)[:, :2] / self.mm + 0.5) * pixels

    def around(self, points: np.ndarray, margin: float = 1.1) -> "View":
        """In the same plane, with the points' shadows in the picture."""
        flat = self.local(points)[:, :2]
        x, y = (flat.min(0) + flat.max(0)) / 2
        mm = max(margin * np.ptp(flat, axis=0).max(), NARROWEST_MM)
        return replace(self, centre=self.centre + x * self.across + y * self.down, mm=float(mm))

    def fitted(self, scan: Volume | None, labels: Volume) -> "View":
        """Around the head and all that is outlined in this plane."""
        wide = self.around(np.vstack([each.grid.corners() for each in (scan, labels) if each]), 1)
        seen = wide.sample(labels, SURVEY_PIXELS) > 0
        if scan:
            seen |= ndimage.binary_opening(_grey(wide, scan, SURVEY_PIXELS) > 25)
        indices = np.argwhere(seen)
        points = wide.grid(SURVEY_PIXELS).points(np.insert(indices, 0, 0, axis=1))
        return self.around(np.vstack([points, self.centre]), 1.14 if scan else 1.6)

    def grid(self, pixels: int) -> Grid:
        step, affine = self.mm / pixels, np.eye(4)
        corner = self.centre - (self.across + self.down) * (self.mm - step) / 2
        affine[:3] = np.transpose(
            [self.across * step, self.down * step, np.cross(self.across, self.down), corner]
        )
        return Grid((1, pixels, pixels), affine)

    def sample(self, volume: Volume, pixels: int, *, linear: bool = False) -> np.ndarray:
        """NaN outside the volume. Unlike `Volume.on`, this never copies a large scan."""
        x, y, _, start = (np.linalg.inv(volume.affine) @ self.grid(pixels).affine)[2::-1].T[..., None, None]
        indices = start + x * np.arange(pixels) + y * np.arange(pixels)[:, None]
        inside = ((indices > -0.5) & (indices < np.reshape(volume.values.shape, (3, 1, 1)) - 0.5)).all(0)
        values = np.full((pixels, pixels), np.nan, np.float32)
        values[inside] = ndimage.map_coordinates(
            volume.values, indices[:, inside], np.float32, order=int(linear), mode="nearest"
        )
        return values


def key_slice(
    scan: Volume | None,
    labels: Volume,
    point_ras: np.ndarray,
    *,
    plane: Plane = Plane.AXIAL,
    lines: Sequence[np.ndarray] = (),
    pixels: int = 320,
) -> bytes:
    """The labels' own slice through the point, as a PNG. Each line is its two ends, in RAS."""
    view, file = View.through(point_ras, labels.grid, plane).fitted(scan, labels), BytesIO()
    draw(view, scan, labels, lines, pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def draw(
    view: View,
    scan: Volume | None,
    labels: Volume,
    lines: Sequence[np.ndarray],
    pixels: int,
    names: Sequence[tuple[str, np.ndarray]] = (),
) -> Image.Image:
    """Without a scan, the outlines are filled. Each name is written beside its points."""
    grey = _grey(view, scan, pixels) if scan else np.zeros((pixels, pixels), np.uint8)
    rgb, values, stroke = np.dstack([grey] * 3), view.sample(labels, pixels), max(round(pixels / 250), 1)
    for label in DRAWN:
        box = bounding_box((values == label.value)[None], stroke)[1:]
        mask, colour = values[box] == label.value, np.multiply(STYLES[label.name.lower()].colour, 255)
        if not scan:
            rgb[box][mask] = colour * 0.4
        solid = values[box] > 0 if label is Label.OEDEMA else mask  # or it would blur the tumour's edge
        rgb[box][mask & ~ndimage.binary_erosion(solid, iterations=stroke)] = colour.round()
    picture = Image.fromarray(rgb)
    pen = ImageDraw.Draw(picture)
    for line in lines:
        for colour, width in (("black", stroke + 2), (LINE_COLOUR, stroke)):  # enhancing tumour is white
            pen.line(view.places(line, pixels).ravel().tolist(), colour, width)
    font = ImageFont.load_default(max(pixels // 17, 11))
    for name, points in names:
        places = view.places(points, pixels)
        side = 1 if places[:, 0].mean() < pixels * 0.55 else -1  # where there is room
        start = np.array([side * (side * places[:, 0]).max(), places[:, 1].mean()])
        end = start + np.array([side, -1]) * pixels / 30
        pen.line([*start, *end], LINE_COLOUR, stroke)
        anchor = "ls" if side > 0 else "rs"
        pen.text(tuple(end), name, LINE_COLOUR, font, anchor, stroke_width=stroke, stroke_fill="black")
    _mark(pen, font, view, pixels)
    return picture


def add_locator(picture: Image.Image, close: View, whole: View, scan: Volume) -> None:
    """The whole slice in a corner of its close-up, with a frame around what that shows."""
    pixels = round(picture.width * 0.27)
    inset = Image.fromarray(_grey(whole, scan, pixels)).convert("RGB")
    pen = ImageDraw.Draw(inset)
    pen.rectangle(whole.places(close.corners(), pixels).ravel().tolist(), outline="white", width=2)
    pen.rectangle([0, 0, pixels, pixels], outline="grey")
    picture.paste(inset, (picture.width - pixels,) * 2)


def _mark(pen: ImageDraw.ImageDraw, font: Any, view: View, pixels: int) -> None:
    """The patient's sides, and a scale."""
    edge, middle = pixels / 50, pixels / 2
    mm = 50 if view.mm > 160 else 20 if view.mm > 80 else 10
    for place, text, anchor in (
        ((edge, middle), _side(-view.across), "lm"),
        ((pixels - edge, middle), _side(view.across), "rm"),
        ((middle, edge), _side(-view.down), "mt"),
        ((edge, pixels - 2 * edge), f"{mm} mm", "ls"),
    ):
        left, top, right, bottom = pen.textbbox(place, text, font, anchor)
        pen.rectangle([left - edge / 2, top - edge / 2, right + edge / 2, bottom + edge / 2], "black")
        pen.text(place, text, "white", font, anchor)
    bar = [edge, pixels - edge, edge + mm / view.mm * pixels, pixels - edge]
    pen.line(bar, "black", pixels // 200 + 5)
    pen.line(bar, "white", pixels // 200 + 1)


def _side(direction: np.ndarray) -> str:
    axis = int(np.abs(direction).argmax())
    return ("RAS" if direction[axis] > 0 else "LPI")[axis]


def _grey(view: View, scan: Volume, pixels: int) -> np.ndarray:
    """In a window of the whole scan: in a close-up's own, plain brain could look as if it enhanced."""
    some = scan.values[tuple(slice(None, None, max(side // 32, 1)) for side in scan.values.shape)]
    some = some[np.isfinite(some)].astype(np.float32)
    low, high = np.percentile(some, (0.5, 99.95)) if some.size else (0, 1)
    shades = (view.sample(scan, pixels, linear=True) - low) / (high - low or 1)
    return (np.nan_to_num(np.clip(shades, 0, 1)) * 255).astype(np.uint8)


def _nearest(normal: np.ndarray) -> Plane:
    return max(Plane, key=lambda plane: abs(normal[NORMALS[plane]]))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
