// Hands a batch's memory to Python with no copy, and makes columns of the answers.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

#include "bindings.hpp"
#include "values.hpp"
#include "work_queue.hpp"

namespace nb = nanobind;

namespace headrace::python {
namespace {

template <class Number>
using Flat = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class Number>
using Matrix = nb::ndarray<const Number, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <class Held>
nb::capsule owner_of(std::unique_ptr<Held> held) {
  return {held.release(),
          [](void* own) noexcept { std::unique_ptr<Held>(static_cast<Held*>(own)).reset(); }};
}

/// The batch is the caller's own, so its arrays may be written.
template <class Number, class Stored>
nb::object as_array(std::span<const Stored> items, nb::handle owner) {
  static Number none{};
  // NOLINTNEXTLINE(*-const-cast)
  void* const data = items.empty() ? static_cast<void*>(&none) : const_cast<Stored*>(items.data());
  return nb::cast(nb::ndarray<nb::numpy, Number>(data, {items.size()}, owner));
}

nb::tuple as_buffers(NamedColumn column) {
  const ColumnBuffers buffers = column.values.buffers();
  const nb::capsule owner = owner_of(std::make_unique<Column>(std::move(column.values)));
  return nb::make_tuple(
      static_cast<int>(column.type), column.is_utf8,
      as_array<std::uint8_t>(buffers.validity, owner), as_array<std::uint8_t>(buffers.types, owner),
      as_array<std::int64_t>(buffers.values, owner),
      as_array<std::uint32_t>(buffers.offsets, owner), as_array<std::uint8_t>(buffers.data, owner));
}

template <class... Framework>
nb::object view_of(const BatchArray& array, int device_type, std::size_t device) {
  using Code = nb::dlpack::dtype_code;
  const Element element = array.shape.element;
  const Code whole = element.of == Element::Class::natural ? Code::UInt : Code::Int;
  const nb::dlpack::dtype type{static_cast<std::uint8_t>(element.is_real() ? Code::Float : whole),
                               static_cast<std::uint8_t>(8 * element.bytes), 1};
  const std::vector<std::size_t> shape = array.shape.with_rows(array.records);
  return nb::cast(nb::ndarray<Framework...>(array.memory.get(), shape.size(), shape.data(),
                                            owner_of(std::make_unique<Block>(array.memory)),
                                            nullptr, type, device_type, static_cast<int>(device)));
}

struct OnGpu {
  BatchArray array;
  std::size_t gpu;
};

nb::object take(BatchCall& call) {
  std::optional<Batch> batch;
  {
    const nb::gil_scoped_release others_may_run;
    batch = call.take();
  }
  if (!batch) return nb::none();
  nb::dict columns;
  for (const BatchArray& array : batch->arrays) {
    columns[batch->array_name.c_str()] = array.is_on_device
                                             ? nb::cast(OnGpu{array, call.gpu().value_or(0)})
                                             : view_of<nb::numpy>(array, nb::device::cpu::value, 0);
  }
  for (NamedColumn& column : batch->columns) {
    const nb::object name = as_object(column.name);
    columns[name] = as_buffers(std::move(column));
  }
  return nb::make_tuple(batch->size(), columns);
}

nb::list texts_in(const Flat<std::uint8_t>& types, const Flat<std::uint32_t>& offsets,
                  const Flat<std::uint8_t>& data, const char* errors) {
  nb::list texts;
  const char* const bytes = reinterpret_cast<const char*>(data.data());
  for (std::size_t i = 0; i < types.size(); ++i) {
    const nb::object text = Cell::Type(types(i)) == Cell::Type::text
                                ? nb::steal(PyUnicode_DecodeUTF8(
                                      bytes + offsets(i), offsets(i + 1) - offsets(i), errors))
                                : nb::none();
    if (!text.is_valid()) throw nb::python_error();
    texts.append(text);
  }
  return texts;
}

template <class Number>
bool read_numbers(nb::handle values, Column& column) {
  Flat<Number> numbers;
  if (!nb::try_cast(values, numbers, /*convert=*/false)) return false;
  for (std::size_t i = 0; i < numbers.size(); ++i) column.set(i, numbers(i));
  return true;
}

template <class Number>
bool read_vectors(nb::handle values, Column& column) {
  Matrix<Number> rows;
  if (!nb::try_cast(values, rows, /*convert=*/false)) return false;
  column.reserve(rows.shape(0), rows.nbytes());
  for (std::size_t i = 0; i < rows.shape(0); ++i)
    column.set(i, std::span(rows.data() + (i * rows.shape(1)), rows.shape(1)));
  return true;
}

void read_item(nb::handle item, std::size_t place, Column& column) {
  if (item.is_none()) return;
  if (nb::isinstance<nb::bool_>(item)) return column.set(place, nb::cast<bool>(item));
  if (nb::isinstance<nb::float_>(item)) return column.set(place, nb::cast<double>(item));
  if (nb::isinstance<nb::str>(item)) {
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(item.ptr(), &size);
    if (text != nullptr) return column.set(place, std::string_view(text, size));
    PyErr_Clear();  // It stands for bytes that are not UTF-8, as a path may.
    return column.set(place, as_bytes(item));
  }
  if (nb::isinstance<nb::int_>(item)) {
    if (std::int64_t whole = 0; nb::try_cast(item, whole)) return column.set(place, whole);
    if (std::uint64_t large = 0; nb::try_cast(item, large))
      return column.set(place, Cell::of_whole(large));
    throw nb::value_error("a whole number has more than 64 bits; return it as a text");
  }
  if (Flat<float> narrow; nb::try_cast(item, narrow, /*convert=*/false))
    return column.set(place, std::span(narrow.data(), narrow.size()));
  const auto wide = nb::cast<Flat<double>>(item);
  column.set(place, std::span(wide.data(), wide.size()));
}

/// headrace/_answers.py has brought each column into one of these forms.
void answer(BatchCall& call, const nb::dict& returned) {
  std::vector<NamedColumn> columns;
  for (const auto [name, values] : returned) {
    Column& column = columns.emplace_back(NamedColumn{as_bytes(name)}).values;
    if (nb::isinstance<nb::list>(values)) {
      for (std::size_t place = 0; const nb::handle item : nb::borrow<nb::list>(values))
        read_item(item, place++, column);
    } else if (!read_numbers<std::int64_t>(values, column) &&
               !read_numbers<double>(values, column) && !read_numbers<bool>(values, column) &&
               !read_vectors<float>(values, column) && !read_vectors<double>(values, column)) {
      throw nb::type_error("a column is in none of the forms that an answer takes");
    }
  }
  call.answer(std::move(columns));
}

nb::object next_work(WorkQueue& work_queue, double seconds) {
  WorkQueue::Work work;
  {
    const nb::gil_scoped_release others_may_run;
    work = work_queue.next(seconds);
  }
  if (const auto* const preparation = std::get_if<WorkQueue::Preparation>(&work)) {
    const auto& function = preparation->options["function"].as<std::string>();
    return nb::make_tuple(preparation->stage, nb::bytes(function.data(), function.size()),
                          as_object(preparation->options["processes"]),
                          as_object(preparation->options["adds"]));
  }
  const auto* const call = std::get_if<std::shared_ptr<BatchCall>>(&work);
  return call != nullptr ? nb::cast(*call) : nb::none();
}

}  // namespace

void bind_batches(nb::module_& module) {
  nb::class_<OnGpu>(module, "OnGpu")
      .def_ro("gpu", &OnGpu::gpu)
      .def("shape",
           [](const OnGpu& own) {
             return as_object(Value::list_of(own.array.shape.with_rows(own.array.records)));
           })
      .def("dtype", [](const OnGpu& own) { return own.array.shape.element.name(); })
      .def("capsule",
           [](const OnGpu& own) { return view_of<>(own.array, nb::device::cuda::value, own.gpu); });
  nb::class_<BatchCall>(module, "Call")
      .def_prop_ro("stage", &BatchCall::stage)
      .def("take", take)
      .def("answer", answer)
      .def("fail", &BatchCall::fail);
  nb::class_<WorkQueue>(module, "WorkQueue")
      .def(nb::new_([] { return std::make_shared<WorkQueue>(); }))
      .def("next", next_work)
      .def("wake", &WorkQueue::wake)
      .def("has_prepared", &WorkQueue::has_prepared);
  module.def("texts_in", texts_in);
}

}  // namespace headrace::python
