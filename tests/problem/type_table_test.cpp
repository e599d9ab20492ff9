#include <gmock/gmock.h>

#include <kbench/adapter.hpp>
#include <kbench/elements.hpp>
#include <memory>

#include "problem/document.hpp"
#include "problem/problem.hpp"
#include "util/paths.hpp"
#include "util/type_names.hpp"

namespace kbench {
namespace {

Json read_schema_definitions() {
  return read_config(get_data_directory() / "configs/schema.json")["$defs"];
}

std::vector<TypeName> list_element_types() {
  std::vector<TypeName> types(kTypeNames.begin(), kTypeNames.end());
  std::erase_if(types, [](const TypeName& type_name) {
    return get_type_traits(type_name.type).kind == TypeKind::none;
  });
  return types;
}

TEST(TypeTableTest, NamesEqualTheSchemaTensorTypes) {
  Strings names;
  for (const TypeName& type_name : list_element_types()) names.emplace_back(type_name.name);
  EXPECT_THAT(read_schema_definitions()["tensor"]["properties"]["type"]["enum"].get<Strings>(),
              testing::UnorderedElementsAreArray(names));
}

TEST(TypeTableTest, FloatTypesAndTf32EqualTheSchemaDtypes) {
  Strings names = list_float_type_names();
  names.emplace_back("tf32");
  EXPECT_THAT(read_schema_definitions()["dtypes"]["items"]["enum"].get<Strings>(),
              testing::UnorderedElementsAreArray(names));
}

TEST(TypeTableTest, DtypesHaveTheUnitRoundoffOfTheirFormat) {
  EXPECT_EQ(get_dtype_by_name("f16").roundoff, 0x1p-11);
  EXPECT_EQ(get_dtype_by_name("bf16").roundoff, 0x1p-8);
  EXPECT_EQ(get_dtype_by_name("f32").roundoff, 0x1p-24);
  EXPECT_EQ(get_dtype_by_name("f64").roundoff, 0x1p-53);
  EXPECT_EQ(get_dtype_by_name("tf32").roundoff, 0x1p-10);
  EXPECT_EQ(get_dtype_by_name("tf32").storage_type, Type::f32);
}

TEST(TypeTableTest, StorageTypesRoundTripTheirExtremeValues) {
  for (const TypeName& type_name : list_element_types()) {
    const Type type = type_name.type;
    const double top_bit = std::ldexp(1.0, get_type_traits(type).bit_count - 1);
    const double extreme = is_float(type)            ? get_float_format(type).largest
                           : is_signed_integer(type) ? -top_bit
                                                     : top_bit;
    const std::unique_ptr<void, decltype(&std::free)> buffer(std::calloc(2, get_size_bytes(type)),
                                                             &std::free);
    const View view{buffer.get(), type, 2};
    store(view, 1, extreme);
    EXPECT_EQ(load(view, 0), 0) << type_name.name;
    EXPECT_EQ(load(view, 1), extreme) << type_name.name;
  }
}

TEST(TypeTableTest, AdapterDeducesTypesIgnoringConst) {
  EXPECT_EQ(adapter::deduce_type<const float>(), Type::f32);
  EXPECT_EQ(adapter::deduce_type<__half>(), Type::f16);
  EXPECT_EQ(adapter::deduce_type<const Eigen::bfloat16>(), Type::bf16);
  EXPECT_EQ(adapter::deduce_type<bool>(), Type::u8);
  EXPECT_EQ(adapter::deduce_type<long long>(), Type::i64);
  EXPECT_EQ(adapter::deduce_type<const void>(), Type::any);
  EXPECT_EQ(adapter::deduce_type<long double>(), Type::other);
}

TEST(TypeTableTest, NonElementTypesHaveNoSizeOrKind) {
  for (const Type type : {Type::any, Type::other}) {
    EXPECT_EQ(get_size_bytes(type), 0);
    EXPECT_FALSE(is_float(type) || is_signed_integer(type) || is_wide_integer(type));
  }
}

}  // namespace
}  // namespace kbench
