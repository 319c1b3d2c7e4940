#include "headrace/module/stage_folder.hpp"

#include "headrace/module/service.hpp"
#include "pipeline/output/output_folder.hpp"

namespace headrace {

std::string StageFolder::mirror(InputId input) const { return out_->mirror().of(input); }

void StageFolder::write(const std::string& name, Bytes bytes, std::uint64_t offset) const {
  out_->files().write(stage_ + '/' + name, bytes, offset);
}

void StageFolder::write_later(const std::string& name, std::string bytes, std::uint64_t offset,
                              std::uint64_t most_queued) const {
  out_->files().write_later(stage_ + '/' + name, std::move(bytes), offset, most_queued);
}

void StageFolder::wait() const { out_->files().wait(); }

void StageFolder::empty(const std::string& name) const {
  discard(name);
  std::error_code is_not_there;
  std::filesystem::resize_file(out_->files().folder() / stage_ / name, 0, is_not_there);
}

void StageFolder::discard(const std::string& name) const {
  out_->files().discard(stage_ + '/' + name);
}

// NOLINTNEXTLINE(*-convert-member-functions-to-static): stages reach the painter through a folder.
const Painter& StageFolder::painter() const { return service<Painter>(); }

}  // namespace headrace
