from pathlib import Path

from spack.package import (
    EnvironmentModifications,
    LibraryList,
    Spec,
    depends_on,
    find_libraries,
    provides,
    requires,
    version,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage

WRAPPERS = {"mpicc": "mpicc", "mpicxx": "mpicxx", "mpifc": "mpifort", "mpif77": "mpif77"}


class Weft(CMakePackage):
    """An MPI library in which threads are ranks."""

    git = Path(__file__).resolve().parents[6].as_uri()  # the clone that holds this file
    version("main", branch="main")

    provides("mpi@:5.0")

    depends_on("c", type="build")
    depends_on("fortran", type="build")
    requires("%fortran=gcc", msg="Weft's Fortran bindings are for gfortran")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.10:", type="build")
    depends_on("ucx@1.13: +thread_multiple")
    depends_on("pmix@4:")
    depends_on("hwloc@2.5:")
    depends_on("jansson")
    depends_on("elfutils")

    def cmake_args(self) -> list[str]:
        return [self.define("BUILD_TESTING", self.run_tests), self.define("WEFT_EXAMPLES", False)]

    @property
    def libs(self) -> LibraryList:
        return find_libraries(["libmpifort_abi", "libmpi_abi"], root=self.prefix.lib)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        for name, wrapper in WRAPPERS.items():
            env.set(name.upper(), self.prefix.bin.join(wrapper))

    def setup_dependent_build_environment(self, env: EnvironmentModifications, dependent_spec: Spec) -> None:
        """The wrappers call the dependent's own compilers."""
        for variable, name in [("WEFT_CC", "spack_cc"), ("WEFT_CXX", "spack_cxx"), ("WEFT_FC", "spack_fc")]:
            compiler = getattr(dependent_spec.package.module, name, None)
            if compiler:
                env.set(variable, compiler)

    def setup_dependent_package(self, module: object, dependent_spec: Spec) -> None:
        for name, wrapper in WRAPPERS.items():
            setattr(self.spec, name, self.prefix.bin.join(wrapper))
