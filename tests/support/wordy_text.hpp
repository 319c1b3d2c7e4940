#pragma once

#include <random>
#include <string>

namespace headrace::test {

/// Lines of made-up words, some of which are common. They compress about as well as prose does.
inline std::string wordy_text(std::mt19937& random, std::size_t size) {
  std::string text;
  while (text.size() < size) {
    const std::size_t vocabulary = 1 + (random() % 2000);
    text += std::to_string((1 + (random() % vocabulary)) * 7'654'321);
    text += random() % 50 == 0 ? '\n' : ' ';
  }
  text.resize(size);
  return text;
}

}  // namespace headrace::test
