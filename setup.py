"""Each shipped folder installs as a subpackage, so that a team's own components/ never collides with ours."""

from setuptools import find_packages, setup

NAME, FOLDERS = "pulumi_gcp_steady", ("cli", "components", "providers")

setup(
    package_dir={NAME: "package"} | {f"{NAME}.{folder}": folder for folder in FOLDERS},
    packages=[
        NAME,
        *(f"{NAME}.{each}" for each in find_packages(include=[f"{folder}*" for folder in FOLDERS])),
    ],
)
