#include "services/fir/taps_file.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include "common/base/descriptor.hpp"
#include "common/base/error.hpp"

namespace wakeline::fir {
namespace {

using testing::ElementsAre;

std::vector<float> parts_in(const std::string& text) {
  const Descriptor file(::memfd_create("taps", 0));
  EXPECT_EQ(::write(file.get(), text.data(), text.size()), std::ssize(text));
  std::vector<float> parts;
  for (const Complex& tap : read_taps(fmt::format("/proc/self/fd/{}", file.get())))
    parts.insert(parts.end(), {tap.re, tap.im});
  return parts;
}

TEST(TapsFile, ReadsRealTapsAsPeopleSaveThem) {
  for (const char* text :
       {"0.25\n-0.5\n2\n",
        "\xEF\xBB\xBF"
        "0.25\r\n-0.5\r\n2",
        "0.25\r-0.5\r2\r", "Low pass, 3 taps\n\ntap\n2.5E-1\n\n -.5 \n+2 # last\n", "0,25\n-0,5\n2\n",
        "\"0,25\";\n\"-0,5\";\n;\n\"2,0\";\n", "0.25, -0.5, 2\n", "taps = [0.25,-0.5,2]", "0.25\n\u22120.5\n2\n",
        "3-tap filter\n0.25\n-0.5\n2\n", "0,25;-0,5;2"}) {
    EXPECT_THAT(parts_in(text), ElementsAre(0.25, 0, -0.5, 0, 2, 0)) << text;
  }
}

TEST(TapsFile, ReadsComplexTapsAsPeopleSaveThem) {
  for (const char* text :
       {"0.25 -1\n-0.5 0.001\n", "re,im\n0.25,-1\n-0.5,1e-3\n", "0,25;-1\n-0,5;0,001\n",
        " (2.5e-01-1.0e+00j)\n (-5.0e-01+1.0e-03j)\n", "0.25 - 1i\n-0.5 + 0.001i\n", "(0.25,-1)\n(-0.5,0.001)\n"}) {
    EXPECT_THAT(parts_in(text), ElementsAre(0.25, -1, -0.5, 0.001F)) << text;
  }
}

TEST(TapsFile, TheHeaderSaysWhichColumnIsTheRealPart) {
  for (const std::string header : {"im,re", "# Imag Real", R"("Q";"I")", "Low pass\nimag(h),real(h)\n", "h_im\th_re",
                                   "tapIm,tapRe", "i,r", "Quadrature,In-phase"})
    EXPECT_THAT(parts_in(header + "\n-1,0.25\n2,-0.5\n"), ElementsAre(0.25, -1, -0.5, 2)) << header;
  for (const std::string header : {"I,Q", "r,i", "Var1,Var2", "# im,re was the old order\nre,im", "Filter 7",
                                   "May 3, 2026", "Linear phase, 2 taps"})
    EXPECT_THAT(parts_in(header + "\n0.25,-1\n-0.5,2\n"), ElementsAre(0.25, -1, -0.5, 2)) << header;
  EXPECT_THAT(parts_in("re,im\n1,5\n"), ElementsAre(1, 5));
}

TEST(TapsFile, NamesWhatItCannotRead) {
  std::string too_many;
  for (int i = 0; i <= 65536; ++i) too_many += "1\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "has no taps"},
      {"1\n2\nthree\n", ":3: 'three' is not a number"},
      {"0.5\n#DIV/0!\n0.25\n", ":2: has a spreadsheet's error"},
      {"0,5\n#NV\n0,25\n", ":2: has a spreadsheet's error"},
      {"0.5\n(0.25)\n", ":2: '(0.25)' could be -0.25 or 0.25"},
      {"0,5;(0,25)\n0,5;0,1\n", ":1: '(0,25)' could be"},
      {"0.5, (0.25), 0.1", ":1: '(0.25)' could be"},
      {"re,im\nn/a,0.5\n0.75,-0.25\n", ":2: 'n/a' is not a number"},
      {"N/A N/A\n0.75 -0.25\n", ":1: 'n/a'"},
      {"tap\n-\n0.5\n", ":2: '-'"},
      {"re,im\nlost,0.5\n0.75,-0.25\n", ":2: 'lost'"},
      {"re,im\nabout 0.5,0.5\n0.75,-0.25\n", ":2: 'about'"},
      {"Magnitude,Phase (deg)\n0.5,90\n0.25,45\n", "magnitude and phase"},
      {"index,tap\n-1,0.25\n0,0.5\n1,0.25\n", "counts the rows"},
      {"delay (s),gain\n0.0,0.5\n0.1,0.25\n", "names other things"},
      {"Low pass\nb;a\n0,5;1,0\n0,5;-0,3\n", "names other things"},
      {"-1 0.25\n0 0.5\n1 0.25\n", "counts the rows"},
      {"re,im\n,0.5\n,0.25\n", ":2: has 1 number, and its header"},
      {"real,imag,abs\n0.6,0.8,1.0\n", ":2: has 3 numbers, and its header"},
      {"h\n<0.001\n0.5\n", ":2: '<0.001'"},
      {"\u20130.25\n0.5\n", "is not a number"},
      {"nan\n1\n", ":1: 'nan'"},
      {"O.5\n1\n", ":1: 'o.5'"},
      {"0.5x\n1\n", ":1: '0.5x'"},
      {"1,5\n2,5\n", "decimal comma"},
      {"0.5 0.5\n", "two real taps or one complex"},
      {"0.5\n1 2\n", ":2: has 2 numbers"},
      {"0,0.25\n1,0.5\n2,0.25\n", "counts the rows"},
      {std::string("1\0\n\0", 4), "UTF-8"},
      {too_many, "limit of 65536"}};
  for (const auto& one : cases)
    EXPECT_THAT([&] { parts_in(one.first); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(one.second)));
}

}  // namespace
}  // namespace wakeline::fir
