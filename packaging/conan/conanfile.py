"""A Conan 2 recipe, which builds the checkout that holds it."""
import os
import re

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout
from conan.tools.files import copy, load, rmdir
from conan.tools.gnu import PkgConfigDeps

# What each component links, besides the core.
COMPONENTS = {
    "curl": ["libcurl::libcurl"],
    "debug_server": ["http", "pprof", "prometheus"],
    "http": ["boost::headers", "openssl::ssl"],
    "pprof": ["protozero::protozero", "zlib::zlib"],
    "prometheus": [],
    "redis": ["hiredis::hiredis"],
}
VERSIONS = {
    "boost": ">=1.81 <2",
    "hiredis": ">=0.14 <2",
    "libcurl": ">=7.88 <9",
    "openssl": ">=3 <4",
    "protozero": ">=1.7 <2",
    "zlib": ">=1.2.11 <2",
}


class Gort(ConanFile):
    name = "gort"
    description = "Go's concurrency runtime as a C++ library"
    license = "MIT"
    package_type = "library"
    settings = "os", "arch", "compiler", "build_type"
    options = {name: [True, False] for name in ["shared", *COMPONENTS]}
    default_options = {name: False for name in options}

    @property
    def _checkout(self):
        return os.path.join(self.recipe_folder, "..", "..")

    @property
    def _components(self):
        chosen = {name for name in COMPONENTS if self.options.get_safe(name)}
        needed = {link for name in chosen for link in COMPONENTS[name] if link in COMPONENTS}
        return sorted(chosen | needed)

    def set_version(self):
        project = load(self, os.path.join(self._checkout, "CMakeLists.txt"))
        self.version = re.search(r"project\(gort\s+VERSION (\S+)", project).group(1)

    def export_sources(self):
        for pattern in ("CMakeLists.txt", "LICENSE", "cmake/*", "ext/*", "include/*",
                        "packaging/deb.cmake", "src/*", "tools/gdb/*"):
            copy(self, pattern, self._checkout, self.export_sources_folder, excludes="build")

    def layout(self):
        cmake_layout(self)

    def requirements(self):
        links = [link for name in self._components for link in COMPONENTS[name] if "::" in link]
        for package in sorted({"boost", *(link.split("::")[0] for link in links)}):
            public = {"transitive_headers": True, "transitive_libs": True}
            self.requires(f"{package}/[{VERSIONS[package]}]",
                          **(public if package == "libcurl" else {}))

    def validate(self):
        if self.settings.os != "Linux" or self.settings.arch not in ("x86_64", "armv8"):
            raise ConanInvalidConfiguration("gort runs only on Linux, on x86-64 or AArch64")
        check_min_cppstd(self, 23)

    def generate(self):
        toolchain = CMakeToolchain(self)
        for part in "TESTS", "EXAMPLES", "BENCH", "TOOLS":
            toolchain.cache_variables[f"GORT_BUILD_{part}"] = False
        toolchain.cache_variables["GORT_COMPONENTS"] = ";".join(self._components)
        toolchain.generate()
        packages = CMakeDeps(self)
        packages.set_property("libcurl", "cmake_config_version_compat", "AnyNewerVersion")
        packages.generate()
        PkgConfigDeps(self).generate()

    def build(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self):
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"))
        for replaced in "lib/cmake", "lib/pkgconfig", "share/doc":  # by Conan's own
            rmdir(self, os.path.join(self.package_folder, replaced))

    def package_info(self):
        self.cpp_info.set_property("cmake_target_name", "gort::all")
        self.cpp_info.set_property("pkg_config_name", "gort-all")
        core = self._describe("gort", "gort", ["boost::context"])
        core.cxxflags = ["-fstack-clash-protection"]
        if not self.options.shared:
            core.system_libs = ["backtrace", "dl", "pthread"]
        for name in self._components:
            self._describe(name, f"gort-{name}", ["gort", *COMPONENTS[name]])

    def _describe(self, name, library, links):
        part = self.cpp_info.components[name]
        part.libs, part.requires = [library], links
        part.set_property("cmake_target_name", f"gort::{name}")
        part.set_property("pkg_config_name", library)
        return part
