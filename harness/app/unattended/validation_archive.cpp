#include "harness/app/unattended/validation_archive.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "harness/base/child_process.hpp"
#include "harness/base/files.hpp"

namespace oombench::app {

namespace fs = std::filesystem;

ValidationArchive::ValidationArchive(fs::path file, output::PrivateNames names)
    : file_(std::move(file)), names_(std::move(names)) {
  require_writable(file_, "--out");
  scratch_ = make_temporary_folder();
  fs::create_directory(scratch_ / "work");
}

void ValidationArchive::pack() const {
  const fs::path packed = scratch_ / "oombench-validation";
  fs::remove_all(packed);
  fs::create_directory(packed);
  for (const fs::path& file : fs::directory_iterator(scratch_ / "work"))
    write_file_whole(packed / file.filename(), names_.removed_from(read_file(file, kLargestSize)));
  const Names tar = {"tar",
                     "-C",
                     scratch_,
                     "--owner=0",
                     "--group=0",
                     "--numeric-owner",
                     "-czf",
                     scratch_ / "all.tar.gz",
                     packed.filename()};
  if (run_to_log(tar, {}, scratch_ / "tar.log", [] { return false; }) != 0)
    throw Fault("tar failed");
  write_file_whole(file_, read_file(scratch_ / "all.tar.gz", kLargestSize));
}

void ValidationArchive::close() const {
  try {
    pack();
  } catch (const std::exception& error) {
    throw Fault(fmt::format("{}; the files are in {}", error.what(),
                            printable((scratch_ / "work").string())));
  }
  fs::remove_all(scratch_);
}

}  // namespace oombench::app
