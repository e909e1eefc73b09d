// ROS 2's std_msgs/String for Fast DDS 2 and 3, written out so that no code generator is needed.
//
//     00 01 00 00, u32 length with the final NUL, UTF-8 text, NUL      (little-endian CDR)
#pragma once

#include <cstring>
#include <string>

#include <fastdds/dds/topic/TopicDataType.hpp>

#if __has_include(<fastdds/config.hpp>)
#define FAST_DDS_3
namespace rtps = eprosima::fastdds::rtps;
#else
namespace rtps = eprosima::fastrtps::rtps;
#endif
namespace fast = eprosima::fastdds::dds;

struct RosString : fast::TopicDataType {
    static constexpr const char* NAME = "std_msgs::msg::dds_::String_";
    static constexpr uint32_t HEADER = 8, LARGEST = HEADER + 4096 + 4;

    static uint32_t size(const void* data) { return HEADER + static_cast<const std::string*>(data)->size() + 1; }

    static bool write(const void* data, rtps::SerializedPayload_t& payload) {
        const uint32_t length = size(data) - HEADER;
        if (size(data) > payload.max_size) return false;
        std::memcpy(payload.data, "\0\1\0\0", 4);
        std::memcpy(payload.data + 4, &length, 4);
        std::memcpy(payload.data + HEADER, static_cast<const std::string*>(data)->c_str(), length);
        payload.length = size(data);
        return true;
    }

    static bool read(const rtps::SerializedPayload_t& payload, void* data) {
        uint32_t length = 0;
        if (payload.length >= HEADER) std::memcpy(&length, payload.data + 4, 4);
        if (length == 0 || length > payload.length - HEADER) return false;
        static_cast<std::string*>(data)->assign(reinterpret_cast<const char*>(payload.data) + HEADER, length - 1);
        return true;
    }

#ifdef FAST_DDS_3
    using Representation = fast::DataRepresentationId_t;
    RosString() { set_name(NAME), max_serialized_type_size = LARGEST; }
    bool serialize(const void* data, rtps::SerializedPayload_t& to, Representation) override { return write(data, to); }
    bool deserialize(rtps::SerializedPayload_t& from, void* data) override { return read(from, data); }
    uint32_t calculate_serialized_size(const void* data, Representation) override { return size(data); }
    bool compute_key(rtps::SerializedPayload_t&, rtps::InstanceHandle_t&, bool) override { return false; }
    bool compute_key(const void*, rtps::InstanceHandle_t&, bool) override { return false; }
    void* create_data() override { return new std::string; }
    void delete_data(void* data) override { delete static_cast<std::string*>(data); }
#else
    RosString() { setName(NAME), m_typeSize = LARGEST, m_isGetKeyDefined = false; }
    bool serialize(void* data, rtps::SerializedPayload_t* to) override { return write(data, *to); }
    bool deserialize(rtps::SerializedPayload_t* from, void* data) override { return read(*from, data); }
    std::function<uint32_t()> getSerializedSizeProvider(void* data) override { return [data] { return size(data); }; }
    bool getKey(void*, rtps::InstanceHandle_t*, bool) override { return false; }
    void* createData() override { return new std::string; }
    void deleteData(void* data) override { delete static_cast<std::string*>(data); }
#endif
};
